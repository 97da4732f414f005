import type { Ask } from "../protocol/ask.js";
import type { AskRecord } from "../queue/record.js";

export interface Alert {
  type: "ask" | "reminder";
  /** The oldest of the asks that it is sent for. */
  ask: Ask;
  /** Every ask that waits for the person, oldest first. */
  waiting: Ask[];
  quiet: boolean;
}

/** Asks this close together are one alert, and one that is settled sooner is none. */
const GATHER_MS = 400;
/** While an alert's asks still wait, the next push comes no sooner than this, and makes no sound. */
const BURST_MS = 5000;
/** A call that was not allowed is a repeat if it comes again within this time. */
const REPEAT_MS = 60_000;
/** A reminder comes with a third of the ask's time left, or this much if that is less. */
const REMINDER_MS = 120_000;
/** An alert waits this long for a person who is at the agent's terminal. */
export const AT_DESK_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One call, however often it is asked for. It gets one alert that makes a sound, and one reminder. */
interface Series {
  key: string;
  open: number;
  reminded: boolean;
  lapse?: NodeJS.Timeout;
}

interface Announced {
  series: Series;
  remindAtMs: number;
  reminder?: NodeJS.Timeout;
}

export function isOwners({ state, holder }: Ask): boolean {
  return state === "waiting" && holder === "owner";
}

/** Decides when the person is alerted. `changed` does constant work; the rest waits for a timer. */
export class Alerts {
  private readonly due = new Map<string, AskRecord>();
  private readonly announced = new Map<string, Announced>();
  private readonly series = new Map<string, Series>();
  /** The asks whose person is at the desk. A timer is null once it has run out. */
  private readonly held = new Map<string, NodeJS.Timeout | null>();
  private last = { atMs: 0, ids: [] as string[] };
  private gathering: NodeJS.Timeout | undefined;

  constructor(
    private readonly openAsks: () => AskRecord[],
    private readonly send: (alert: Alert) => void,
    /** Asks have been announced. It is called even if they are repeats, which get no alert. */
    private readonly grown: () => void = () => {},
  ) {}

  hasAnnounced(id: string): boolean {
    return this.announced.has(id);
  }

  changed(record: AskRecord): void {
    const { ask } = record;
    if (record.atDesk && !this.held.has(ask.id) && !ask.settledAt) this.hold(ask);
    if (isOwners(ask) && !this.announced.has(ask.id) && !this.held.get(ask.id)) {
      this.due.set(ask.id, record);
      this.gathering ??= setTimeout(() => this.flush(false), GATHER_MS);
    } else this.due.delete(ask.id);
    if (ask.settledAt) this.close(ask);
  }

  /** Takes an ask as alerted, which leaves only its reminder. Gives whether its call is new, comes again, or still waits. */
  adopt({ ask, terms }: AskRecord): "new" | "again" | "waiting" {
    const key = `${ask.source.id}\n${ask.conversation.id}\n${terms?.fingerprint ?? ask.digest}`;
    const known = this.series.get(key);
    const series = known ?? { key, open: 0, reminded: false };
    this.series.set(key, series);
    series.open++;
    clearTimeout(series.lapse);
    const remindAtMs = Date.parse(ask.expiresAt) - leadMs(ask);
    const waitMs = remindAtMs - Date.now();
    const isAhead = waitMs > GATHER_MS && waitMs < LONGEST_TIMER_MS;
    const reminder = isAhead ? setTimeout(() => this.remind(ask), waitMs) : undefined;
    this.announced.set(ask.id, { series, remindAtMs, reminder });
    return !known ? "new" : series.open === 1 ? "again" : "waiting";
  }

  stop(): void {
    clearTimeout(this.gathering);
    for (const timer of this.held.values()) clearTimeout(timer ?? undefined);
    for (const { reminder } of this.announced.values()) clearTimeout(reminder);
    for (const { lapse } of this.series.values()) clearTimeout(lapse);
  }

  /** A short wait is never spent whole on the hold. */
  private hold({ id, createdAt, expiresAt }: Ask): void {
    const release = (): void => {
      this.held.set(id, null);
      const record = this.openAsks().find(({ ask }) => ask.id === id);
      if (record) this.changed(record);
    };
    const waitMs = Math.min(AT_DESK_MS, (Date.parse(expiresAt) - Date.parse(createdAt)) / 2);
    this.held.set(id, setTimeout(release, waitMs));
  }

  private flush(wasHeld: boolean): void {
    this.gathering = undefined;
    if (this.due.size === 0) return;
    const lastStands = this.last.ids.some((id) => this.announced.has(id));
    if (lastStands && performance.now() - this.last.atMs < BURST_MS) {
      this.gathering = setTimeout(() => this.flush(true), GATHER_MS);
      return;
    }
    const due = [...this.due.values()].sort((a, b) => a.ask.seq - b.ask.seq);
    this.due.clear();
    const adopted = due.map((record) => ({ ask: record.ask, how: this.adopt(record) }));
    this.grown();
    const first = adopted.find(({ how }) => how === "new") ?? adopted.find(({ how }) => how === "again");
    if (!first) return;
    this.last = { atMs: performance.now(), ids: due.map(({ ask }) => ask.id) };
    const quiet = first.how === "again" || (wasHeld && lastStands);
    this.send({ type: "ask", ask: first.ask, waiting: this.waiting(), quiet });
  }

  /** One reminder stands for every ask whose own would follow soon. */
  private remind(timed: Ask): void {
    const waiting = this.waiting();
    const horizonMs = Date.now() + leadMs(timed) / 2;
    const covered = waiting.filter(({ id }) => {
      const entry = this.announced.get(id);
      if (!entry?.reminder || entry.remindAtMs > horizonMs) return false;
      clearTimeout(entry.reminder);
      entry.reminder = undefined;
      const isFirst = !entry.series.reminded;
      entry.series.reminded = true;
      return isFirst;
    });
    if (covered[0]) this.send({ type: "reminder", ask: covered[0], waiting, quiet: false });
  }

  private close({ id, state }: Ask): void {
    clearTimeout(this.held.get(id) ?? undefined);
    this.held.delete(id);
    const entry = this.announced.get(id);
    if (!entry) return;
    const { series, reminder } = entry;
    this.announced.delete(id);
    clearTimeout(reminder);
    if (--series.open > 0) return;
    // The agent went on, so the same call later is a new need and no retry.
    if (state === "allowed" || state === "answered") this.series.delete(series.key);
    else series.lapse = setTimeout(() => this.series.delete(series.key), REPEAT_MS);
  }

  private waiting(): Ask[] {
    return this.openAsks().flatMap(({ ask }) => (isOwners(ask) ? [ask] : []));
  }
}

function leadMs({ createdAt, expiresAt }: Ask): number {
  return Math.min(REMINDER_MS, (Date.parse(expiresAt) - Date.parse(createdAt)) / 3);
}
