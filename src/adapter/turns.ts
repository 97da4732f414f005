import type { Ask } from "../protocol/ask.js";
import type { HostedSession, SessionFrame, Standing } from "../protocol/link.js";
import type { TurnEnd } from "../protocol/sessions.js";
import type { SessionHost, SessionNews } from "../queue/sessions.js";
import {
  conversationIdOf,
  conversationNameOf,
  isRun,
  isRunItself,
  OUR_PLATFORM,
} from "../send_exec_approval/conversations.js";
import { needsNoAlert, promptIn, replyAbilityOf } from "../send_exec_approval/turns.js";
import type { Link, Notice } from "./link.js";
import type { HermesNeeds } from "./needs.js";
import type { Runs } from "./runs/runs.js";

/** More than a plugin keeps. */
const MOST_HOSTED = 500;

interface Hosted extends HostedSession {
  /** A device began its latest turn. */
  isReply?: boolean;
  /** Hermes reports a chat's turn as over, but not that the model failed in it. */
  hasUntoldFailure?: boolean;
}

/** What one link tells of its process's conversations, and the way back to each of them. */
export class Turns {
  private readonly hosted = new Map<string, Hosted>();

  constructor(
    private readonly needs: Pick<HermesNeeds, "sessions" | "activity">,
    private readonly runs: Pick<Runs, "has" | "started">,
    private readonly source: Ask["source"],
    private readonly link: Pick<Link, "request">,
  ) {}

  hostOf(session: string): SessionHost | undefined {
    const hosted = this.hosted.get(session);
    if (!hosted) return undefined;
    const { id, origin } = hosted;
    const { link } = this;
    const isOurs = origin.platform === OUR_PLATFORM;
    return {
      abilities: { reply: replyAbilityOf(hosted), stop: { can: true } },
      reply: async (text) => void (await link.request({ op: "reply", id, text })),
      stop: async () =>
        void (await link.request(isOurs ? { op: "stop", chat: origin.chat } : { op: "interrupt", id })),
    };
  }

  /** The plugin is the truth: news may have been lost, or a session given up, while there was no link. */
  adopt(standings: Standing[]): void {
    for (const { lastTurn, ...hosted } of standings) {
      const id = conversationIdOf(this.source.id, hosted.origin);
      this.host(id, hosted);
      const state = this.needs.sessions.get(id)?.state;
      if (state === "ended") this.tell(hosted, { type: lastTurn ? "started" : "prompt" });
      if (!lastTurn || state !== "working" || this.isFollowed(hosted)) continue;
      this.tell(hosted, {
        type: "finished",
        how: lastTurn === "unknown" ? "done" : lastTurn,
        isSilent: true,
      });
    }
  }

  async take(frame: SessionFrame): Promise<void> {
    const { event, origin, takesReply } = frame;
    const id = conversationIdOf(this.source.id, origin);
    if (event === "unknown") return;
    if (event === "ended") {
      this.hosted.delete(id);
      if (this.needs.sessions.get(id)) this.tell(frame, { type: "ended" });
      return;
    }
    const hosted = this.host(id, { id: frame.id, origin, takesReply });
    if (isRunItself(origin)) await this.runs.started();
    if (event === "moved" || (this.isFollowed(frame) && this.needs.sessions.get(id)))
      this.tell(frame, { type: "started" });
    else if (event === "prompt") this.begin(id, hosted, frame);
    else this.finish(id, hosted, event, frame);
  }

  activity({ origin, kind, tool, text, ...rest }: Extract<Notice, { type: "activity" }>): void {
    const { activity } = this.needs;
    const id = conversationIdOf(this.source.id, origin);
    const hosted = this.hosted.get(id);
    const isKnown = origin.platform === OUR_PLATFORM || (isRun(origin) && this.runs.has(origin.session));
    if (kind === "unknown" || !(isKnown || this.needs.sessions.get(id))) return;
    if (kind === "tool_started") activity.toolStarted(id, tool ?? "", rest.arguments ?? {});
    else if (kind === "turn_ended" && hosted?.hasUntoldFailure) {
      hosted.hasUntoldFailure = false;
      activity.add(id, "turn_failed");
    } else activity.add(id, kind, text, tool);
  }

  private begin(id: string, hosted: Hosted, frame: SessionFrame): void {
    const { isReply, origin } = frame;
    const text = isReply ? frame.text : promptIn(frame.text);
    Object.assign(hosted, { isReply, hasUntoldFailure: false });
    // What is sent to one of our chats is noted as it is sent.
    if (text && (isReply || origin.platform !== OUR_PLATFORM)) this.needs.activity.add(id, "said", text);
    this.tell(frame, { type: "prompt", text });
  }

  private finish(id: string, hosted: Hosted, how: TurnEnd, frame: SessionFrame): void {
    const { activity } = this.needs;
    const { text, origin, atDesk } = frame;
    // Our own chats get their replies through the adapter, with all else that Hermes says there.
    if (origin.platform === OUR_PLATFORM) hosted.hasUntoldFailure = how === "failed";
    else if (how === "failed") activity.add(id, "turn_failed", text);
    else {
      if (text) activity.add(id, "reply", text);
      activity.add(id, "turn_ended");
    }
    const isSilent = how === "done" && !hosted.isReply && !isRun(origin) && needsNoAlert(origin, text);
    this.tell(frame, { type: "finished", how, text, atDesk, isSilent });
  }

  /** `Runs` tells of the runs that it follows, since it also hears of one that fails before its turn. */
  private isFollowed({ origin }: HostedSession): boolean {
    return isRunItself(origin) && this.runs.has(origin.session);
  }

  private host(id: string, session: HostedSession): Hosted {
    const hosted = { ...this.hosted.get(id), ...session };
    this.hosted.delete(id);
    this.hosted.set(id, hosted);
    const [oldest = ""] = this.hosted.keys();
    if (this.hosted.size > MOST_HOSTED) this.hosted.delete(oldest);
    return hosted;
  }

  private tell(
    about: HostedSession & Pick<SessionNews, "folder" | "repo" | "branch">,
    event: SessionNews["event"],
  ): void {
    const { source } = this;
    const { origin, folder, repo, branch } = about;
    const [id, name] = [conversationIdOf(source.id, origin), conversationNameOf(origin)];
    this.needs.sessions.take({ id, source, name, folder, repo, branch, event });
  }
}
