// The sessions of the programs on the socket.
import { setTimeout as sleep } from "node:timers/promises";
import type { Ask } from "../../protocol/ask.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Attendance, TurnNews } from "../../protocol/source-sessions.js";
import type { Raise } from "../../protocol/sources.js";
import type { AskQueue } from "../../queue/queue.js";
import type { ActivityLog, SessionHost, SessionRegistry } from "../../queue/sessions.js";
import type { Hub, Peer } from "../../server/hub.js";
import type { Asker } from "../draft.js";
import type { Secrets } from "../secrets.js";
import { Attendants } from "./attendants.js";
import { conversationIdOf } from "./request.js";

/** Each hook is a process of its own, so the end of a quick turn can arrive before its prompt. */
const OVERTAKING_MS = 2000;
/** An agent gives no receipt for a reply but the start of a turn. Codex can take 10 s over that. */
const TAKE_UP_MS = 25_000;
const MOST_REMEMBERED = 1000;
const DIED = "The agent exited before its turn had finished.";

export interface TurnNeeds {
  queue: AskQueue;
  sessions: SessionRegistry;
  activity: ActivityLog;
  secrets: Secrets;
  hub: Pick<Hub, "tell">;
}

export class Turns {
  readonly attendants: Attendants;
  private readonly lastPrompts = new Map<string, { turn: string | undefined; atMs: number }>();

  constructor(private readonly needs: TurnNeeds) {
    this.attendants = new Attendants(needs.hub);
    needs.sessions.addHosts(({ id }) => this.hostOf(id));
  }

  /** Gives whether the session needs an attendant. */
  async take(news: TurnNews, who: Asker): Promise<boolean> {
    const { sessions, activity, secrets } = this.needs;
    const { event, turn, folder, repo, branch, agoMs = 0 } = news;
    const id = conversationIdOf(who, secrets.key, news.session);
    const about = { id, source: who.source, name: news.conversation, folder, repo, branch };
    let atMs = Date.now() - agoMs;
    if (event.type === "idle") {
      const prompt = this.lastPrompts.get(id);
      if (!prompt || prompt.atMs > atMs) return false;
      if (await comesTrue(() => sessions.get(id)?.state !== "working", OVERTAKING_MS)) return false;
      // It is dated with its prompt, so that the turn's own word on its end still counts, however late that comes.
      sessions.take({ ...about, atMs: prompt.atMs, event: { type: "finished", how: "stopped" } });
      return false;
    }
    if (event.type === "prompt") {
      this.remember(id, { turn, atMs });
      if (event.text) activity.add(id, "said", event.text);
    } else if (event.type === "finished") {
      const isOfLastPrompt = (): boolean => this.lastPrompts.get(id)?.turn === turn;
      if (turn && (await comesTrue(isOfLastPrompt, OVERTAKING_MS)))
        atMs = Math.max(atMs, this.lastPrompts.get(id)?.atMs ?? 0);
      if (event.how === "done" && event.text) activity.add(id, "reply", event.text);
      if (event.how === "failed") activity.add(id, "turn_failed", event.text);
      else activity.add(id, "turn_ended");
    } else if (event.type === "ended" && event.died && sessions.get(id)?.state === "working") {
      activity.add(id, "turn_failed", DIED);
      sessions.take({ ...about, atMs, event: { type: "finished", how: "failed", text: DIED } });
    }
    sessions.take({ ...about, atMs, event });
    const hasEnded = sessions.get(id)?.state === "ended";
    if (hasEnded) this.attendants.dismiss(id);
    return !hasEnded && !this.attendants.of(id);
  }

  attend(attendance: Attendance, who: Asker, peer: Peer): boolean {
    const { sessions, secrets } = this.needs;
    const id = conversationIdOf(who, secrets.key, attendance.session);
    if (!this.attendants.accept(id, attendance, peer)) return false;
    sessions.take({ id, source: who.source, name: attendance.conversation, event: { type: "started" } });
    return true;
  }

  /** The session that an ask belongs to, which is begun if this is the first word of it. */
  labelFor({ partOf, conversation = "" }: Raise, who: Asker): Ask["session"] {
    if (!partOf) return undefined;
    const { sessions, secrets } = this.needs;
    const id = conversationIdOf(who, secrets.key, partOf.session);
    const known = sessions.get(id);
    const { repo, branch = known?.branch ?? null } = partOf;
    if (!known || known.state === "ended" || known.branch !== branch) {
      const name = conversation.replace(/, subagent .*/, "");
      sessions.take({ id, source: who.source, name, repo, branch, event: { type: "started" } });
    }
    return sessions.labelOf(id);
  }

  /** Whether this session's asks are to be cancelled, so that its agent stops. */
  isStopping(id: string): boolean {
    return this.needs.sessions.get(id)?.stopping === true;
  }

  /** An agent that stops at a cancelled ask does not say that it has. */
  stoppedAt({ session, conversation, source }: Ask): void {
    const { sessions, activity } = this.needs;
    if (session?.id !== conversation.id || !this.attendants.of(session.id)?.stopsAtAsk) return;
    activity.add(session.id, "turn_ended");
    sessions.take({ id: session.id, source, event: { type: "finished", how: "stopped" } });
  }

  private hostOf(id: string): SessionHost | undefined {
    const { attendants, lastPrompts, needs } = this;
    const attendant = attendants.of(id);
    if (!attendant) return undefined;
    return {
      abilities: { reply: attendant.reply, stop: attendant.stop },
      reply: async (text) => {
        const before = lastPrompts.get(id);
        await attendants.order(attendant, { op: "reply", text });
        if (await comesTrue(() => lastPrompts.get(id) !== before, TAKE_UP_MS)) return;
        throw new ShoninError(
          "outcome_unknown",
          "The reply was sent, but the agent has not started on it. Its terminal may be holding it, or showing a dialog.",
        );
      },
      stop: async () => {
        if (!attendant.stopsAtAsk) await attendants.order(attendant, { op: "stop" });
        const waiting = needs.queue
          .list()
          .filter(({ ask }) => ask.session?.id === id && ask.state === "waiting");
        for (const { ask, key } of waiting) await needs.queue.settle(ask.source.id, key, STOPPED);
        const own = waiting.find(({ ask }) => ask.conversation.id === id);
        if (own) this.stoppedAt(own.ask);
      },
    };
  }

  private remember(id: string, prompt: { turn: string | undefined; atMs: number }): void {
    const { lastPrompts } = this;
    lastPrompts.delete(id);
    lastPrompts.set(id, prompt);
    if (lastPrompts.size > MOST_REMEMBERED) lastPrompts.delete(lastPrompts.keys().next().value as string);
  }
}

export const STOPPED = { state: "cancelled", cause: "stopped" } as const;

async function comesTrue(condition: () => boolean, withinMs: number): Promise<boolean> {
  const deadline = performance.now() + withinMs;
  while (!condition() && performance.now() < deadline) await sleep(25, undefined, { ref: false });
  return condition();
}
