import type { AskState, Cause, Caution, Decider } from "../protocol/ask.js";
import type { Call, Question } from "../protocol/call.js";
import type { Params } from "../protocol/catalogue.js";
import { limits } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import { writeJson } from "../protocol/exact-number.js";
import { checkShape, parseJson } from "../protocol/parse.js";
import { LONGEST_WAIT_MS } from "../protocol/source-rules.js";
import type { Named, Raise, SourceEnding, SourceVerdict } from "../protocol/sources.js";
import { ShoninClient } from "./client.js";

export interface SourceOptions {
  /** The bridge's http(s) address. A function is asked before every attempt, and may throw. */
  url: string | (() => string);
  token: string;
  /** What the cards and the log call this source. `script` unless given. */
  agent?: string;
  /** How long asks wait for a lost bridge to come back. Until their deadlines, unless given. */
  outageMs?: number;
}

export type SourceRequest = ({ call: Call } | { question: Question }) &
  Pick<
    Raise,
    | "conversation"
    | "session"
    | "canHandBack"
    | "needsDevice"
    | "via"
    | "partOf"
    | "tellsResult"
    | "atDesk"
    | "onlyAtOnce"
  > & {
    /** The request id. A new one is made unless given. */
    id?: string;
    /** Ten minutes unless given. */
    waitMs?: number;
    /** Aborting it withdraws the ask. */
    signal?: AbortSignal;
    /** Asked before an allow is taken. If true, the allow is refused and the ask goes on waiting. */
    isStale?(): boolean;
    /**
     * For a program whose own prompt may answer first. It passes an allow or a denial on, and gives whether that was
     * taken. If not, no receipt is sent, and the program must say what happened with `ran`, `denied` or `signal`.
     */
    deliver?(outcome: SourceOutcome): Promise<boolean>;
    /** Called when the ask is in the queue, and again whenever it is taken up after a lost connection. */
    onRaised?(raised: { ask: string; devices: number }): void;
  };

export interface SourceOutcome {
  /** Only `allowed` permits the call. */
  state: Exclude<AskState, "waiting" | "relaying" | "unknown">;
  /** The ask's id; null if it never reached the queue. */
  ask: string | null;
  /** A denial's reason or an answer, as it was typed. */
  text: string | null;
  /** For a question: the index of the option that was picked. */
  option: number | null;
  by: Decider | null;
  cause: Cause | null;
}

interface Waiting extends Pick<SourceRequest, "isStale" | "deliver" | "onRaised"> {
  /** The request as JSON, so that it is raised again as it was, whatever its caller has changed since. */
  frozen: string;
  ask: string | null;
  deadline: number;
  finish(outcome: SourceOutcome | Error): void;
}

const DEFAULT_WAIT_MS = 600_000;
/** The bridge gives up first. This is how much longer a source waits to hear that it has. */
const LATE_MS = 3000;
/** How long `close` waits for a bridge that has stopped taking its receipts. */
const FLUSH_MS = 3000;
/** What the frame of a call adds to its parameters. */
const FRAME = { depth: 1, values: 4 };
const STATE_AFTER = {
  once: "allowed",
  session: "allowed",
  always: "allowed",
  deny: "denied",
  answer: "answered",
  hand_back: "handed_back",
} as const;

/** Raises any number of asks over one standing connection, and rides out a restart of the bridge. */
export class ShoninSource {
  private readonly client: ShoninClient;
  private readonly agent: string;
  private readonly fromSupervisor = Boolean(globalThis.process?.env.SHONIN_SUPERVISOR);
  private readonly waiting = new Map<string, Waiting>();
  /** Receipts and withdrawals that the bridge has not acknowledged. Each is sent again on a new connection. */
  private readonly owed = new Set<() => void>();
  private onPaid = (): void => {};
  private outage: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly options: SourceOptions) {
    this.agent = options.agent ?? "script";
    this.client = new ShoninClient({ url: options.url, identity: { token: options.token }, watch: false });
    this.client.on("source.verdict", (verdict) => this.take(verdict));
    this.client.on("source.ended", (ending) => this.ended(ending));
    this.client.on("connection", () => this.connectionChanged());
  }

  /**
   * Resolves with what became of the ask. It throws a ShoninError if the bridge refuses it, cannot be
   * reached to begin with, or stays away for `outageMs`.
   */
  ask(request: SourceRequest): Promise<SourceOutcome> {
    return new Promise((resolve, reject) => {
      const { signal, isStale, deliver, onRaised } = request;
      const raise = this.paramsOf(request);
      const frozen = checkedJsonOf(raise);
      const { request: id, waitMs, canHandBack } = raise;
      // The bridge checks the rest, but these two are used here before it can.
      if (typeof id !== "string") throw new ShoninError("bad_request", "id must be a string.");
      if (typeof waitMs !== "number" || !(waitMs <= LONGEST_WAIT_MS))
        throw new ShoninError(
          "bad_request",
          `waitMs must be a number of at most ${LONGEST_WAIT_MS}, which is 7 days.`,
        );
      if (this.waiting.has(id)) throw new ShoninError("bad_request", "That request id is already waiting.");
      if (signal?.aborted) return resolve(unanswered(null, "cancelled", "stopped"));
      const abort = (): void => this.withdraw(id, "cancelled", "stopped");
      const late = setTimeout(
        () => this.withdraw(id, canHandBack ? "handed_back" : "expired", "timeout"),
        waitMs + LATE_MS,
      );
      signal?.addEventListener("abort", abort);
      const finish: Waiting["finish"] = (outcome) => {
        this.waiting.delete(id);
        clearTimeout(late);
        signal?.removeEventListener("abort", abort);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const waiting = {
        frozen,
        ask: null,
        deadline: Date.now() + waitMs,
        finish,
        isStale,
        deliver,
        onRaised,
      };
      this.waiting.set(id, waiting);
      if (this.client.connection === "online") this.raise(waiting, raise);
      else this.dial();
    });
  }

  /** Says that this source's own prompt allowed the call of an earlier request. `close` waits for it. */
  ran(id: string): void {
    this.owe(() => this.client.call("source.ran", { agent: this.agent, request: id }));
    this.dial();
  }

  /** Says that this source's own prompt denied a request. With `together`, the denial of another ask did. */
  denied(id: string, together = false): void {
    this.owe(() => this.client.call("source.denied", { agent: this.agent, request: id, together }));
    this.dial();
  }

  /** Ends a request that waits as handed back, because the person has come to the program's own prompt. */
  handBack(id: string): void {
    this.withdraw(id, "handed_back", "handed_back");
  }

  /** Adds a caution to the card of a request that waits. */
  caution(id: string, caution: Caution): void {
    this.owe(() => this.client.call("source.caution", { agent: this.agent, request: id, caution }));
  }

  /** Says how the call of a request with `tellsResult` went. `close` waits for it. */
  finished(id: string, result: Omit<Params<"source.result">, keyof Named>): void {
    this.owe(() => this.client.call("source.result", { ...result, agent: this.agent, request: id }));
    this.dial();
  }

  /** Withdraws what still waits, lets the bridge take what it is owed, and disconnects. */
  async close(): Promise<void> {
    for (const id of [...this.waiting.keys()]) this.withdraw(id, "cancelled", "stopped");
    await this.flush();
    this.client.close();
  }

  /** Returns once the bridge has all that it is owed, or has stopped taking it. */
  async flush(): Promise<void> {
    for (let progress = true; progress && this.owed.size > 0; ) {
      progress = await new Promise<boolean>((resolve) => {
        const patience = setTimeout(resolve, FLUSH_MS, false);
        this.onPaid = () => {
          clearTimeout(patience);
          resolve(true);
        };
      });
    }
  }

  private paramsOf(request: SourceRequest): Raise {
    const { conversation, session, canHandBack, needsDevice, via, waitMs = DEFAULT_WAIT_MS } = request;
    const subject = "call" in request ? { call: request.call } : { question: request.question };
    return {
      agent: this.agent,
      request: request.id ?? crypto.randomUUID(),
      subject,
      waitMs,
      conversation,
      session,
      canHandBack,
      needsDevice,
      fromSupervisor: this.fromSupervisor,
      via,
      partOf: request.partOf,
      tellsResult: request.tellsResult,
      atDesk: request.atDesk,
      onlyAtOnce: request.onlyAtOnce,
    };
  }

  private dial(): void {
    if (["closed", "refused"].includes(this.client.connection)) this.client.connect().catch(() => {});
  }

  private raise(waiting: Waiting, params: Raise): void {
    const waitMs = Math.max(1, Math.ceil(waiting.deadline - Date.now()));
    this.client
      .call("source.raise", { ...params, waitMs })
      .then(({ ask, devices, ending }) => {
        waiting.ask = ask;
        if (ending) this.ended(ending);
        else this.tellRaised(params.request, waiting, { ask, devices });
      })
      .catch((error) => isLost(error) || waiting.finish(error));
  }

  /** If the program's own code throws, its `ask` fails, so the card must not stay. */
  private tellRaised(request: string, waiting: Waiting, raised: { ask: string; devices: number }): void {
    try {
      waiting.onRaised?.(raised);
    } catch (error) {
      waiting.finish(error instanceof Error ? error : new Error(String(error)));
      this.withdraw(request, "cancelled", "stopped");
    }
  }

  private take({ agent, request, decision, ask, choice, text, option, by }: SourceVerdict): void {
    const waiting = this.waiting.get(request);
    if (!waiting) return;
    const receipt = { agent, request, decision };
    // A choice that a later bridge has added permits nothing.
    const state = STATE_AFTER[choice] ?? "cancelled";
    if (state === "allowed" && isStale(waiting)) {
      this.owe(() => this.client.call("source.refuse", receipt));
      return;
    }
    const outcome = { state, ask, text, option, by, cause: state === "handed_back" ? state : null };
    const accept = (): void => {
      waiting.finish(outcome);
      if (choice in STATE_AFTER) this.owe(() => this.client.call("source.confirm", receipt));
      else this.withdraw(request, "cancelled", "stopped");
    };
    if (!waiting.deliver || (state !== "allowed" && state !== "denied")) accept();
    else waiting.deliver(outcome).then((isTaken) => isTaken && accept(), waiting.finish);
  }

  /** Whatever the log says of it, an ask that ends with no verdict permits nothing. */
  private ended({ request, ask, state, cause }: SourceEnding): void {
    const kept = state === "expired" || state === "handed_back" || state === "blocked";
    this.waiting.get(request)?.finish(unanswered(ask, kept ? state : "cancelled", cause));
  }

  private withdraw(request: string, state: SourceOutcome["state"], cause: Cause): void {
    const waiting = this.waiting.get(request);
    waiting?.finish(unanswered(waiting.ask, state, cause));
    if (this.client.connection !== "online") return;
    this.owe(() =>
      this.client.call("source.withdraw", {
        agent: this.agent,
        request,
        handedBack: cause === "handed_back",
      }),
    );
  }

  private owe(send: () => Promise<unknown>): void {
    const paid = (): void => {
      if (this.owed.delete(pay)) this.onPaid();
    };
    const pay = (): void => void send().then(paid, (error) => isLost(error) || paid());
    this.owed.add(pay);
    pay();
  }

  private connectionChanged(): void {
    const { connection, lastError, me } = this.client;
    const { outageMs } = this.options;
    clearTimeout(this.outage);
    if (connection === "online") {
      for (const pay of this.owed) pay();
      for (const waiting of this.waiting.values()) this.raise(waiting, parseJson(waiting.frozen) as Raise);
    } else if (connection === "refused" || (connection === "reconnecting" && !me)) {
      this.giveUp(lastError);
    } else if (connection === "reconnecting" && outageMs !== undefined) {
      this.outage = setTimeout(() => this.giveUp(null), outageMs);
    }
  }

  private giveUp(why: ShoninError | null): void {
    for (const { finish } of [...this.waiting.values()]) finish(why ?? new ShoninError("bridge_unreachable"));
    this.owed.clear();
    this.onPaid();
    this.client.close();
    this.client.me = null;
  }
}

/** A frame past the limits would end the connection, and take the other asks with it. */
function checkedJsonOf(params: Raise): string {
  const json = writeJson(params);
  const room = limits.sourceFrameBytes - 1024;
  if (json.length * 3 > room && new TextEncoder().encode(json).length > room)
    throw new ShoninError("too_large");
  checkShape(json, FRAME);
  return json;
}

function unanswered(ask: string | null, state: SourceOutcome["state"], cause: Cause | null): SourceOutcome {
  return { state, ask, text: null, option: null, by: null, cause };
}

/** The connection went, and the next one sends it again. */
function isLost(error: unknown): boolean {
  return error instanceof ShoninError && ["outcome_unknown", "bridge_unreachable"].includes(error.code);
}

/** What cannot be checked counts as changed. */
function isStale(waiting: Waiting): boolean {
  try {
    return waiting.isStale?.() ?? false;
  } catch {
    return true;
  }
}
