// `shonin hook opencode`: the process that the plugin keeps beside OpenCode. It lasts until its input ends.
import { createInterface } from "node:readline";
import { processes } from "../../../home/processes.js";
import { valueAt } from "../../../home/values.js";
import { messageOf, ShoninError } from "../../../protocol/errors.js";
import { isObject } from "../../../protocol/parse.js";
import { isRelayed } from "../../acp/relayed.js";
import { isAtDesk } from "../../desk/presence.js";
import { type HookFlags, inForce, PROBE_EVENT, payloadOf } from "../../hook.js";
import { answerProbe } from "../../probe.js";
import type { Input, PluginProfile } from "../../profile.js";
import { Ask, type Ending, type Surroundings } from "./ask.js";
import { PROBE_ROUTE } from "./probe.js";
import { resultOf, unreadable } from "./tools.js";
import { isOneTurn, Turns } from "./turns.js";

export async function serve({ id: agent, waitSeconds }: PluginProfile, flags: HookFlags): Promise<void> {
  const lines = createInterface({ input: process.stdin });
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => lines.close());
  // Once OpenCode has gone, the cards must still be closed.
  for (const stream of [process.stdout, process.stderr])
    stream.removeAllListeners("error").on("error", () => {});
  const host = new Host(agent, inForce(flags), (flags.interactiveWait ?? flags.wait ?? waitSeconds) * 1000);
  for await (const line of lines) {
    try {
      host.take(payloadOf(Buffer.from(line)));
    } catch (error) {
      complain(error);
    }
  }
  await host.close();
}

/** The plugin shows each such line in OpenCode. */
function complain(error: unknown): void {
  process.stderr.write(`shonin: no decision: ${messageOf(error).replace(/\s+/g, " ")}\n`);
}

class Host implements Surroundings {
  /** Each is kept until its call is over, or its session is idle. */
  private readonly asks = new Set<Ask>();
  private readonly awaited = new Map<unknown, (isTaken: boolean) => void>();
  private readonly busy = new Set<Promise<unknown>>();
  private readonly turns: Turns;
  private terminals: Promise<string[]> | undefined;
  private requests = 0;

  constructor(
    readonly agent: string,
    readonly flags: HookFlags,
    readonly waitMs: number,
  ) {
    this.turns = new Turns(this, (session) => this.stop(session));
  }

  post = (url: string, body: object = {}): Promise<boolean> =>
    new Promise((resolve) => {
      this.awaited.set(++this.requests, resolve);
      process.stdout.write(`${JSON.stringify({ id: this.requests, url, body })}\n`);
    });

  isAtDesk = async (): Promise<boolean> => {
    this.terminals ??= processes(process.ppid).then((found) =>
      found.flatMap(({ terminal }) => terminal ?? []),
    );
    return isAtDesk(await this.terminals);
  };

  take(message: Input): void {
    const { type, id, ok } = message;
    const about = isObject(message.properties) ? message.properties : {};
    if (type === "posted") {
      this.awaited.get(id)?.(ok === true);
      this.awaited.delete(id);
    } else if (type === PROBE_EVENT) {
      this.track(answerProbe(this.flags).then((reply) => this.post(PROBE_ROUTE, reply)));
    } else if (typeof type !== "string") {
      throw new ShoninError("bad_request", "The plugin's line has no type.");
    } else if (type.endsWith(".asked")) this.asked(message, about);
    else if (/\.(?:replied|rejected)$/.test(type)) this.replied(type, about);
    else if (valueAt(about, ["part", "type"]) === "tool") this.finished(about.part as Input);
    else {
      if (type === "session.idle" || type === "session.deleted") this.withdraw(about.sessionID);
      this.turns.take(message, about);
    }
  }

  async close(): Promise<void> {
    for (const resolve of this.awaited.values()) resolve(false);
    for (const ask of this.asks) ask.end("withdrawn");
    await Promise.all(this.busy);
    await this.turns.endAll();
  }

  private asked(message: Input, { id, sessionID: session }: Input): void {
    const { directory: folder } = message;
    if (typeof id !== "string" || typeof session !== "string" || typeof folder !== "string")
      throw unreadable("has no id, session or folder");
    const lineage = this.turns.lineageOf(session);
    if (isRelayed(session) || isOneTurn(message)) return;
    const ask = new Ask({ id, session, folder, ...lineage }, message, this);
    this.asks.add(ask);
    this.turns.noticeAsk(lineage.root, message);
    this.track(ask.over);
  }

  private replied(type: string, { requestID, sessionID, reply }: Input): void {
    const isRejection = reply === "reject" || type === "question.rejected";
    const isYes = reply === "once" || reply === "always" || type === "question.replied";
    const ending: Ending = isRejection ? "denied" : isYes ? "allowed" : "withdrawn";
    for (const ask of this.asks) {
      const { id, session } = ask.origin;
      if (id === requestID) ask.end(ending);
      else if (reply === "reject" && session === sessionID && !ask.ending) ask.isSwept = ask.isPermission;
    }
    if (isRejection) this.turns.noticeRejection(sessionID);
  }

  /** A call may have asked twice: for a folder outside the project, and then for itself. */
  private finished(part: Input): void {
    for (const ask of this.asks) {
      if (ask.origin.session !== part.sessionID || ask.callId !== part.callID || !ask.ending) continue;
      this.asks.delete(ask);
      if (!this.flags.sessions) continue;
      const told = ask.finished(resultOf(part));
      this.track(told);
      this.turns.holdFor(told);
    }
  }

  /** OpenCode leaves the dialogs of an aborted turn open, so they are rejected afterwards. */
  private async stop(session: string): Promise<boolean> {
    const open = [...this.asks].filter(({ origin, ending }) => origin.root === session && !ending);
    if (!(await this.post(`/session/${encodeURIComponent(session)}/abort`))) return false;
    await Promise.all(open.map((ask) => ask.dismiss()));
    return true;
  }

  /** An aborted session says nothing of the asks that it leaves. */
  private withdraw(session: unknown): void {
    for (const ask of this.asks) {
      if (ask.origin.session !== session) continue;
      this.asks.delete(ask);
      ask.end("withdrawn");
    }
  }

  private track(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work.catch(complain).then(() => this.busy.delete(settled));
    this.busy.add(settled);
  }
}
