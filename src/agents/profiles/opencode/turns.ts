// OpenCode's sessions and their turns, from its events.
import { valueAt } from "../../../home/values.js";
import { limits } from "../../../protocol/constants.js";
import { isObject } from "../../../protocol/parse.js";
import type { TurnNews } from "../../../protocol/source-sessions.js";
import { isRelayed } from "../../acp/relayed.js";
import { Attended } from "../../desk/attended.js";
import { NOT_INTERACTIVE } from "../../desk/wording.js";
import type { Control, Input } from "../../profile.js";
import type { Origin, Surroundings } from "./ask.js";

type End = Extract<TurnNews["event"], { type: "finished" }>;

/** `opencode run` rejects each ask at once, and exits after its turn. */
export function isOneTurn({ argv }: Input): boolean {
  return Array.isArray(argv) && argv.find((word) => !String(word).startsWith("-")) === "run";
}

export class Turns {
  private readonly parents = new Map<string, { parent: string; subagent: unknown }>();
  /** For each turn under way: how it would end, if it ended now. */
  private readonly running = new Map<unknown, End>();
  /** What the last prompt of each session was sent with. A reply keeps to it, and so stays in plan mode. */
  private readonly manners = new Map<string, Input>();
  private readonly attended: Attended;
  private told: Promise<unknown> = Promise.resolve();
  private takesReplies = true;

  constructor(
    private readonly around: Surroundings,
    private readonly stop: (session: string) => Promise<boolean>,
  ) {
    this.attended = new Attended(around.flags, (session) => this.controlOf(session));
  }

  lineageOf(session: string): Pick<Origin, "root" | "subagent"> {
    const line = new Set([session]);
    for (const each of line) line.add(this.parents.get(each)?.parent ?? each);
    return { root: [...line].at(-1) as string, subagent: this.parents.get(session)?.subagent };
  }

  take(message: Input, { sessionID: session, info, parts, part, error, manner }: Input): void {
    const { type } = message;
    if (typeof session !== "string") return;
    if (isObject(info) && typeof info.parentID === "string")
      this.parents.set(session, { parent: info.parentID, subagent: info.agent });
    if (this.parents.has(session)) return;
    const turn = this.running.get(session);
    if (type === "chat.message") {
      this.running.set(session, { type: "finished", how: "done" });
      this.manners.set(session, isObject(manner) ? manner : {});
      this.tell(session, message, { type: "prompt", text: textIn(parts) });
    } else if (type === "session.deleted") this.tell(session, message, { type: "ended" });
    else if (turn && isObject(part)) Object.assign(turn, { how: "done", text: textIn([part]) || turn.text });
    else if (turn && type === "session.error") Object.assign(turn, endAfter(error));
    else if (turn && type === "session.idle") {
      this.running.delete(session);
      this.tell(session, message, turn);
    }
  }

  /** For a turn that began before this process did. */
  noticeAsk(root: string, message: Input): void {
    if (this.running.has(root)) return;
    this.running.set(root, { type: "finished", how: "done" });
    this.tell(root, message, { type: "prompt" });
  }

  /** A rejection ends the turn, unless the model goes on to say something. */
  noticeRejection(session: unknown): void {
    const turn = this.running.get(session);
    if (turn) turn.how = "stopped";
  }

  /** Later news waits for this, since the end of a turn gives up on the results that have not come. */
  holdFor(work: Promise<unknown>): void {
    this.told = Promise.allSettled([this.told, work]);
  }

  async endAll(): Promise<void> {
    await this.told;
    await this.attended.endAll();
  }

  private tell(session: string, message: Input, event: TurnNews["event"]): void {
    const { agent, flags, isAtDesk } = this.around;
    if (!flags.sessions || isRelayed(session)) return;
    const folder = typeof message.directory === "string" ? message.directory : null;
    this.takesReplies = !isOneTurn(message);
    this.told = this.told.then(async () => {
      const atDesk = event.type === "finished" && (await isAtDesk());
      await this.attended.tell({ session, folder, event: { ...event, ...(atDesk && { atDesk }) } }, agent);
    });
  }

  private controlOf(session: string): Control {
    const check = (isTaken: boolean): void => {
      if (!isTaken) throw new Error("OpenCode refused it.");
    };
    const route = `/session/${encodeURIComponent(session)}/prompt_async`;
    return {
      abilities: {
        reply: this.takesReplies ? { can: true } : { can: false, note: NOT_INTERACTIVE },
        stop: { can: true },
      },
      reply: (text) =>
        this.around
          .post(route, { ...this.manners.get(session), parts: [{ type: "text", text }] })
          .then(check),
      stop: () => this.stop(session).then(check),
    };
  }
}

/** What OpenCode itself adds to a message is left out. */
function textIn(parts: unknown): string {
  const own = [parts]
    .flat()
    .filter((part) => valueAt(part, ["type"]) === "text" && !valueAt(part, ["synthetic"]));
  return own
    .map((part) => valueAt(part, ["text"]))
    .join("\n")
    .slice(0, limits.textLength);
}

function endAfter(error: unknown): Partial<End> {
  const name = valueAt(error, ["name"]);
  if (name === "MessageAbortedError") return { how: "stopped" };
  return {
    how: "failed",
    text: String(valueAt(error, ["data", "message"]) ?? name).slice(0, limits.textLength),
  };
}
