import type { Ask } from "../protocol/ask.js";
import type { Bilingual } from "../protocol/card.js";
import { Emitter } from "../protocol/emitter.js";
import { ShoninError } from "../protocol/errors.js";
import type { Ability, Session } from "../protocol/sessions.js";
import type { AskQueue } from "../queue/queue.js";
import type { AskRecord } from "../queue/record.js";
import {
  type RawResult,
  type SessionHost,
  type SessionNews,
  type SessionRegistry,
  sessionName,
} from "../queue/sessions.js";
import type { Database } from "../store/database.js";
import { type ResultNeeds, Results } from "./results.js";
import { type Story, storyAfter } from "./story.js";

const MOST_SESSIONS = 200;
/** How long a session outlives the way to it. It covers a restart of the bridge or of a gateway. */
const GRACE_MS = 10_000;

const ENDED: Bilingual = { en: "This session has ended.", ja: "このセッションは終了しました。" };
const AWAY: Bilingual = { en: "Its agent is not connected.", ja: "エージェントが接続されていません。" };

interface SessionEvents {
  changed: [Session];
  /** A turn has ended of which the person should be told. */
  finished: [Session, { atDesk: boolean }];
}

export interface SessionNeeds extends ResultNeeds {
  db: Database;
  queue: AskQueue;
  report(error: unknown): void;
}

/** The recent sessions of every agent. */
export class Sessions extends Emitter<SessionEvents> implements SessionRegistry {
  /** The one that changed last is last. */
  private readonly stories = new Map<string, Story>();
  private readonly finders: Parameters<SessionRegistry["addHosts"]>[0][] = [];
  private readonly results: Results;
  /** The open asks of each session that has any. */
  private readonly asking = new Map<string, Set<string>>();
  private readonly announced = new Map<string, string>();
  private lostAt = new Map<string, number>();

  constructor(private readonly needs: SessionNeeds) {
    super(needs.report);
    this.results = new Results(needs);
    for (const row of needs.db.all<{ session: string }>("SELECT session FROM sessions ORDER BY rowid")) {
      const story: Story = JSON.parse(row.session);
      this.stories.set(story.id, story);
    }
    for (const id of needs.store.results.awaitedIn()) if (!this.stories.has(id)) this.results.giveUp(id);
    for (const { ask } of needs.queue.list()) this.follow(ask);
    needs.queue.on("changed", ({ ask }) => this.follow(ask));
  }

  list(): Session[] {
    return [...this.stories.values()].reverse().map((story) => this.view(story));
  }

  get(id: string): Session | undefined {
    const story = this.stories.get(id);
    return story && this.view(story);
  }

  labelOf(id: string): Ask["session"] {
    const { repo = null, branch = null, task = null } = this.stories.get(id) ?? {};
    return { id, repo, branch, task };
  }

  addHosts(find: (typeof this.finders)[number]): void {
    this.finders.push(find);
  }

  setResult(record: AskRecord, result: RawResult): void {
    this.results.set(record, result);
  }

  take(news: SessionNews): void {
    const { id, event } = news;
    const present = (text: string, length: number): string => this.needs.secrets.present(id, text, length);
    const known = this.stories.get(id);
    const story = storyAfter(known, news, present, Date.now());
    this.save(story);
    for (const ask of story.task && !known?.task ? (this.asking.get(id) ?? []) : [])
      this.needs.queue.nameTask(ask, story.task as string).catch(this.needs.report);
    if (story.state !== "working" && event.type !== "started") this.results.giveUp(id);
    const isNews = event.type === "finished" && story.lastTurn !== null && !event.isSilent;
    if (isNews && event.how !== "stopped")
      this.emit("finished", this.view(story), { atDesk: event.atDesk ?? false });
  }

  async reply(id: string, text: string): Promise<Session> {
    const [asked] = this.asking.get(id) ?? [];
    if (asked) throw new ShoninError("ask_waiting", undefined, { ask: this.needs.queue.require(asked).ask });
    const host = this.hostFor(id, "reply");
    const before = this.require(id);
    if (before.state === "working") {
      throw new ShoninError(
        "not_possible",
        "The agent is still working. Reply when its turn has finished, or stop it.",
      );
    }
    // The turn counts as begun at once, so that a second reply cannot slip in beside this one.
    const begun: Story = { ...before, state: "working", lastTurn: null, updatedAt: new Date().toISOString() };
    this.save(begun);
    await this.undoingOnFailure(begun, before, host.reply(text));
    return this.view(this.require(id));
  }

  async stop(id: string): Promise<Session> {
    const host = this.hostFor(id, "stop");
    const before = this.require(id);
    if (before.state !== "working" && !this.asking.has(id))
      throw new ShoninError("not_possible", "No turn is running in this session.");
    const stopping = { ...before, stopping: true };
    this.save(stopping);
    await this.undoingOnFailure(stopping, before, host.stop());
    return this.view(this.require(id));
  }

  /** Ends the sessions whose agents have gone, and tells of each way to an agent that has come or gone. */
  sweep(steadyMs: number): void {
    const lost = [...this.stories.values()].filter((story) => story.state !== "ended" && !this.hostOf(story));
    this.lostAt = new Map(lost.map(({ id }) => [id, this.lostAt.get(id) ?? steadyMs]));
    for (const story of lost) {
      if (steadyMs - (this.lostAt.get(story.id) ?? steadyMs) < GRACE_MS || this.asking.has(story.id))
        continue;
      this.save({ ...story, state: "ended", stopping: false, updatedAt: new Date().toISOString() });
      this.results.giveUp(story.id);
    }
    for (const story of this.stories.values()) {
      if (this.announced.get(story.id) !== standingOf(this.view(story))) this.announce(story);
    }
  }

  /** Forgets the sessions that had ended by that time. */
  forgetBefore(time: string): void {
    const { db } = this.needs;
    const over = [...this.stories.values()].filter(
      ({ id, state, updatedAt }) =>
        state === "ended" && Date.parse(updatedAt) < Date.parse(time) && !this.asking.has(id),
    );
    db.transaction(() => {
      for (const { id } of over) db.run("DELETE FROM sessions WHERE id = ?", id);
    });
    for (const { id } of over) {
      this.stories.delete(id);
      this.announced.delete(id);
    }
  }

  private async undoingOnFailure(hoped: Story, before: Story, work: Promise<void>): Promise<void> {
    try {
      await work;
    } catch (error) {
      if (this.stories.get(hoped.id) === hoped) this.save(before);
      throw error;
    }
  }

  private require(id: string): Story {
    const story = this.stories.get(id);
    if (!story)
      throw new ShoninError("not_found", "There is no session with that id. `shonin sessions` lists them.");
    return story;
  }

  private hostFor(id: string, what: "reply" | "stop"): SessionHost {
    const story = this.require(id);
    const host = this.hostOf(story);
    const { can, note } = this.view(story)[what];
    if (!host || !can) throw new ShoninError("not_possible", note?.en);
    return host;
  }

  private hostOf(story: Story): SessionHost | undefined {
    for (const find of this.finders) {
      const host = find(story);
      if (host) return host;
    }
    return undefined;
  }

  private view(story: Story): Session {
    const { stateAtMs: _, ...session } = story;
    const unable: Ability = { can: false, note: story.state === "ended" ? ENDED : AWAY };
    return {
      ...session,
      name: sessionName(story.name, story),
      state: this.asking.has(story.id) ? "waiting" : story.state,
      ...(this.hostOf(story)?.abilities ?? { reply: unable, stop: unable }),
    };
  }

  private follow({ id, session, settledAt }: Ask): void {
    if (!session) return;
    const open = this.asking.get(session.id) ?? new Set();
    const wasAsking = open.size > 0;
    if (settledAt) open.delete(id);
    else open.add(id);
    if (open.size > 0) this.asking.set(session.id, open);
    else this.asking.delete(session.id);
    const story = this.stories.get(session.id);
    if (story && wasAsking !== open.size > 0) this.announce(story);
  }

  private save(story: Story): void {
    const { db } = this.needs;
    const others = [...this.stories.values()].filter(({ id }) => id !== story.id);
    const dropped =
      others.length < MOST_SESSIONS
        ? undefined
        : (others.find(({ state }) => state === "ended") ?? others[0]);
    db.transaction(() => {
      db.run("INSERT OR REPLACE INTO sessions (id, session) VALUES (?, ?)", story.id, JSON.stringify(story));
      if (dropped) db.run("DELETE FROM sessions WHERE id = ?", dropped.id);
    });
    for (const id of [story.id, dropped?.id ?? ""]) {
      this.stories.delete(id);
      this.announced.delete(id);
    }
    this.stories.set(story.id, story);
    this.announce(story);
  }

  private announce(story: Story): void {
    const session = this.view(story);
    this.announced.set(story.id, standingOf(session));
    this.emit("changed", session);
  }
}

function standingOf({ reply, stop }: Session): string {
  return [reply.can, reply.note?.en, stop.can, stop.note?.en].join();
}
