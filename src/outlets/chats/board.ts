import { hash, randomBytes } from "node:crypto";
import { setImmediate as nextTick } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Session } from "../../protocol/sessions.js";
import type { AskRecord } from "../../queue/record.js";
import type { Alert } from "../alerts.js";
import { HELD_CHECK_MS } from "../dispatcher.js";
import type { Delivery, Outlet, OutletNeeds } from "../outlet.js";
import { isQuietAt } from "../quiet-hours.js";
import { type Card, cardOf, turnOf } from "./card.js";
import type { Health } from "./health.js";
import { type Post, Posts } from "./posts.js";
import { ChatFailure, type Drawing, type Place } from "./service.js";
import { WORDS } from "./words.js";

/** An agent that repeats one call gets this many cards for it at a time. The others follow as those close. */
const MOST_ALIKE = 3;
/** How long it is until a message that the service or the disk has refused is tried again. */
const REFUSED_MS = 30_000;

/**
 * A chat as an outlet. It keeps one message for each ask that waits, and edits it as the ask changes. It works
 * from the queue and not from the alerts, so whatever an outage or a restart kept back is sent when that ends.
 */
export class Board implements Outlet {
  readonly id: string;
  readonly posts: Posts;
  /** The asks whose cards may be out of date. */
  private readonly stale = new Set<string>();
  /** The asks for which an answer from this chat is on its way. They get no new buttons meanwhile. */
  private readonly deciding = new Set<string>();
  private readonly refused = new Set<string>();
  private rings = true;
  private isWorking = false;
  private laterRefresh: NodeJS.Timeout | undefined;

  constructor(
    private readonly needs: OutletNeeds,
    readonly place: Place,
    private readonly health: Health,
  ) {
    this.id = `chat ${place.id}`;
    this.posts = new Posts(needs.db, place.id);
    const stopListening = needs.queue.on("changed", ({ ask }) => {
      this.redraw(ask.id);
      // An ask may wait again without ever having had its card, and it gets no second alert.
      if (ask.state === "waiting") this.refresh();
    });
    health.signal.addEventListener("abort", stopListening);
    this.redrawAll();
  }

  get isSending(): boolean {
    return this.isWorking;
  }

  async send({ type, ask, quiet }: Alert): Promise<Delivery> {
    const post = this.posts.get(ask.id);
    if (type === "reminder" && post?.message) {
      const { message } = post;
      const words = WORDS.stillWaits[this.place.choices().language];
      return this.tryOnce(() => this.place.service.remind(message, this.drawingFor(post), words));
    }
    if (!post?.message) this.rings ||= !quiet;
    this.refresh();
    return {};
  }

  sendFinished(session: Session): Promise<Delivery> | undefined {
    if (!this.place.choices().onFinished) return undefined;
    return this.tryOnce(async () => {
      const drawing = turnOf(session, this.place, this.linkTo("session", session.id));
      const digest = markOf(session);
      const subject = hash("sha256", session.id + digest).slice(0, 32);
      const message = await this.place.service.post(drawing, { subject, rings: true });
      const post = { subject: session.id, digest, message, drawn: null, buttons: [] };
      this.posts.save({ ...post, kind: "turn", idleSinceMs: Date.now() });
    });
  }

  isQuiet(): boolean {
    const hours = this.place.choices().quietHours;
    return hours ? isQuietAt(hours, new Date()) : false;
  }

  refresh(): void {
    if (this.isWorking) return;
    this.isWorking = true;
    this.needs.background(this.work());
  }

  redraw(subject: string): void {
    if (this.posts.get(subject)?.kind !== "ask") return;
    this.stale.add(subject);
    this.refresh();
  }

  redrawAll(): void {
    for (const { subject } of this.posts.all()) this.redraw(subject);
    this.refresh();
  }

  cardFor(record: AskRecord): Card {
    const { id } = record.ask;
    return cardOf(record, this.place, this.linkTo("ask", id), this.posts.get(id)?.trouble);
  }

  /** The card as it should stand now, with the buttons that it has been given. */
  drawingFor({ subject }: Post): Drawing {
    const record = this.needs.queue.require(subject);
    return drawingOf(this.cardFor(record), this.posts.get(subject)?.buttons ?? []);
  }

  /** Spends the card's buttons, and then decides. If the ask still waits after that, it gets new ones. */
  async whileDeciding<T>(subject: string, decide: () => Promise<T>): Promise<T> {
    this.posts.update(subject, { buttons: [], trouble: undefined });
    this.deciding.add(subject);
    try {
      return await decide();
    } finally {
      this.deciding.delete(subject);
      this.redraw(subject);
    }
  }

  /** Sends words that answer the person. They wait out a rate limit, but not an outage. */
  async tell(send: () => Promise<void>): Promise<void> {
    while (!this.health.signal.aborted) {
      const { retryAfterMs } = await this.tryOnce(send);
      if (!retryAfterMs) return;
      await this.health.pause("sending");
    }
  }

  /** For a message that its caller tries again. */
  private async tryOnce(send: () => Promise<void>): Promise<Delivery> {
    const waitMs = this.health.holdOffMs("sending");
    if (waitMs > 0) return { retryAfterMs: waitMs };
    const failure = await this.health.attempt("sending", send);
    return failure?.isPassing ? { retryAfterMs: failure.retryAfterMs } : {};
  }

  /** Sends one message at a time, until the chat is as it should be. */
  private async work(): Promise<void> {
    const { health } = this;
    try {
      // This starts inside a listener of the queue, which must not be held up.
      await nextTick();
      if (!health.signal.aborted) this.posts.prune();
      while (!health.signal.aborted) {
        if (health.holdOffMs("sending") > 0) {
          await health.pause("sending");
          continue;
        }
        const subject = this.nextNew() ?? this.nextStale();
        if (subject === undefined) return;
        this.stale.delete(subject);
        const send = this.planFor(subject);
        const failure = send && (await health.attempt("sending", send));
        if (!failure || health.signal.aborted) continue;
        this.stale.add(subject);
        if (failure.isAboutMessage) this.setAside(subject);
        else await health.pause("sending");
      }
    } catch (error) {
      // A full disk must not leave the other cards as they are until the next ask.
      this.refreshIn(REFUSED_MS);
      throw error;
    } finally {
      this.isWorking = false;
    }
  }

  private refreshIn(ms: number): void {
    clearTimeout(this.laterRefresh);
    this.laterRefresh = setTimeout(() => this.refresh(), ms).unref();
  }

  /** The oldest ask that should have a card and has none. */
  private nextNew(): string | undefined {
    const announced = this.needs.announced();
    const isPosted = (id: string): boolean => Boolean(this.posts.get(id)?.message);
    const alike = new Map<string, number>();
    for (const { id, digest } of announced) if (isPosted(id)) alike.set(digest, (alike.get(digest) ?? 0) + 1);
    const next = announced.find(
      ({ id, digest }) => !isPosted(id) && this.isFree(id) && (alike.get(digest) ?? 0) < MOST_ALIKE,
    );
    if (!next || !this.isQuiet()) return next?.id;
    this.rings = true;
    this.refreshIn(HELD_CHECK_MS);
    return undefined;
  }

  private nextStale(): string | undefined {
    for (const subject of this.stale) {
      if (this.posts.get(subject)?.message) {
        if (this.isFree(subject)) return subject;
        continue;
      }
      // Its card never arrived. While the ask waits, it counts as new.
      const ask = this.needs.queue.get(subject)?.ask;
      if (!ask || ask.settledAt) this.posts.remove(subject);
      this.stale.delete(subject);
    }
    return undefined;
  }

  private isFree(subject: string): boolean {
    return !this.deciding.has(subject) && !this.refused.has(subject);
  }

  private setAside(subject: string): void {
    this.refused.add(subject);
    setTimeout(() => this.refused.delete(subject) && this.refresh(), REFUSED_MS).unref();
  }

  /** What would bring this ask's message up to date, if anything. */
  private planFor(subject: string): (() => Promise<void>) | undefined {
    const record = this.needs.queue.get(subject);
    if (!record) return void this.posts.remove(subject);
    const { ask } = record;
    // The source's word is moments away.
    if (ask.state === "relaying") return undefined;
    const known = this.posts.get(subject);
    const card = this.cardFor(record);
    const buttons = card.keys.map(
      ({ choice, option }) =>
        known?.buttons.find((button) => button.choice === choice && button.option === option) ?? {
          choice,
          option,
          token: randomBytes(16).toString("base64url"),
        },
    );
    const drawing = drawingOf(card, buttons);
    const { message = null, drawn = null } = known ?? {};
    if (!known?.isInDoubt && isDeepStrictEqual(drawn, drawing)) return undefined;
    const post: Post = { ...known, kind: "ask", subject, digest: ask.digest, message, buttons, drawn };
    return async () => {
      // A button may be pressed before the service has said that it took the message.
      this.posts.save({ ...post, isInDoubt: true, idleSinceMs: ask.settledAt ? Date.now() : undefined });
      if (message) return this.edit(subject, message, drawing);
      const posted = await this.place.service.post(drawing, { subject, rings: this.rings });
      this.rings = false;
      this.posts.update(subject, { message: posted, drawn: drawing, isInDoubt: false });
    };
  }

  private async edit(subject: string, message: string, drawing: Drawing): Promise<void> {
    try {
      await this.place.service.edit(message, drawing);
      this.posts.update(subject, { drawn: drawing, isInDoubt: false });
    } catch (error) {
      if (!(error instanceof ChatFailure && error.isAboutMessage)) throw error;
      // The person has deleted it. An ask that still waits gets a new one.
      this.posts.remove(subject);
    }
  }

  private linkTo(what: "ask" | "session", id: string): string | null {
    const { publicUrl, reachable } = this.needs.addresses();
    return reachable ? `${publicUrl}/#${what}=${encodeURIComponent(id)}` : null;
  }
}

/** It changes once the session has had another turn. */
export function markOf({ lastTurn, lastMessage }: Session): string {
  return hash("sha256", JSON.stringify([lastTurn, lastMessage]));
}

/** Allow and Deny stand side by side, and each of a question's options has a row. */
function drawingOf({ title, body, link, keys }: Card, buttons: Post["buttons"]): Drawing {
  const drawn = keys.flatMap(({ label, choice, option }) => {
    const token = buttons.find((button) => button.choice === choice && button.option === option)?.token;
    return token ? [{ label, token }] : [];
  });
  const isList = keys.some(({ choice }) => choice === "answer") || drawn.length === 0;
  return { title, body, link, rows: isList ? drawn.map((button) => [button]) : [drawn] };
}
