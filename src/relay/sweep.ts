// Closes the asks that nobody else will. It repeats, so a full disk or a sleeping laptop only delays it.
import type { AskQueue } from "../queue/queue.js";
import type { AskRecord } from "../queue/record.js";
import type { CredentialRegistry } from "../server/credential.js";
import type { Background, Feature } from "../server/feature.js";
import type { Hub } from "../server/hub.js";
import type { Relay } from "./relay.js";

const SWEEP_MS = 250;
/** After a sweep that could not be committed. */
const RETRY_MS = 3000;

/** How long an ask outlives the way back to it. */
const GRACE_MS = {
  /** Enough for a program that waits on the socket to dial again. */
  connection: 1500,
  /** Once one of a source's several processes has gone, no later start will speak for its asks. */
  process: 4000,
  /** A source that keeps its own time gets this long to give its word, after it went and after the deadline. */
  source: 30_000,
  /** The least for the asks that a new bridge inherits. Clients dial at least every 3 s. */
  inherited: 10_000,
};
/** A smaller difference between the two clocks is no jump. */
const JUMP_MS = 5000;

interface SweepNeeds {
  queue: AskQueue;
  relay: Pick<Relay, "reaches">;
  isInForce(credentialId: string): boolean;
  hub: Pick<Hub, "broadcast">;
}

/** The wall clock, which people and sleep can move, and a clock that only runs. */
interface Clocks {
  wallMs: number;
  steadyMs: number;
}

export function sweepFeature(
  needs: SweepNeeds & { credentials: CredentialRegistry; background: Background },
): Feature {
  const clocks = (): Clocks => ({ wallMs: Date.now(), steadyMs: performance.now() });
  const sweeper = new Sweeper(needs, clocks());
  let pausedUntilMs = 0;
  async function sweep(): Promise<void> {
    const now = clocks();
    if (now.steadyMs < pausedUntilMs) return;
    pausedUntilMs = now.steadyMs + RETRY_MS;
    await sweeper.sweep(now);
    pausedUntilMs = 0;
  }
  const sweeping = setInterval(() => needs.background(sweep()), SWEEP_MS);
  needs.credentials.on("changed", (change) => change === "revoked" && needs.background(sweep()));
  return { stop: () => clearInterval(sweeping) };
}

export class Sweeper {
  /** For each ask that is out of reach: when, by the steady clock, its grace ends. */
  private graceEnds: Map<string, number>;

  constructor(
    private readonly needs: SweepNeeds,
    private last: Clocks,
  ) {
    const endOf = (record: AskRecord): number =>
      last.steadyMs + Math.max(GRACE_MS.inherited, graceOf(record));
    this.graceEnds = new Map(needs.queue.list().map((record) => [record.ask.id, endOf(record)]));
  }

  async sweep(now: Clocks): Promise<void> {
    const { queue, relay, hub } = this.needs;
    const jumpMs = now.wallMs - this.last.wallMs - (now.steadyMs - this.last.steadyMs);
    // A jump forward may be a sleep, in which the time has really passed.
    if (jumpMs < -JUMP_MS) await queue.shiftTimes(jumpMs);
    if (Math.abs(jumpMs) > JUMP_MS) hub.broadcast("clock", { now: new Date(now.wallMs).toISOString() });
    this.last = now;

    const open = queue.list();
    this.graceEnds = new Map(
      open
        .filter((record) => !relay.reaches(record))
        .map((record) => [
          record.ask.id,
          this.graceEnds.get(record.ask.id) ?? now.steadyMs + graceOf(record),
        ]),
    );
    await Promise.all(open.map((record) => this.close(record, now)));
  }

  private close(record: AskRecord, { wallMs, steadyMs }: Clocks): Promise<unknown> | undefined {
    const { queue, isInForce } = this.needs;
    const { ask, key, credential, route } = record;
    if (credential && !isInForce(credential)) return queue.abandon(ask.id, "source_lost");
    const overdueMs = wallMs - Date.parse(ask.expiresAt);
    // A decision that is on its way was made in time, so its receipt is waited for.
    if (isTimedHere(record) && overdueMs >= 0 && ask.state !== "relaying") {
      if (ask.state === "unknown") return queue.abandon(ask.id, "timeout");
      return queue.settle(ask.source.id, key, {
        state: ask.canHandBack ? "handed_back" : "expired",
        cause: "timeout",
      });
    }
    const isGone = steadyMs >= (this.graceEnds.get(ask.id) ?? Number.POSITIVE_INFINITY);
    const mayStillWait = !isTimedHere(record) && !route && overdueMs <= GRACE_MS.source;
    return isGone && !mayStillWait ? queue.abandon(ask.id, "source_lost") : undefined;
  }
}

/** A source that only takes delivery has no wait of its own, so the bridge declares its expiry. */
function isTimedHere({ ask }: AskRecord): boolean {
  return ask.confirmation === "delivered";
}

function graceOf(record: AskRecord): number {
  if (isTimedHere(record)) return GRACE_MS.connection;
  return record.route ? GRACE_MS.process : GRACE_MS.source;
}
