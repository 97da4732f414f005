import PQueue from "p-queue";
import { type Call, Links } from "../protocol/call.js";
import { ShoninError } from "../protocol/errors.js";
import type { Hello, Report, Standing } from "../protocol/link.js";
import type { Source, Verdict } from "../queue/ports.js";
import type { AskRecord } from "../queue/record.js";
import type { Asker } from "../relay/draft.js";
import type { Channel } from "../relay/intake.js";
import { isRunItself } from "../send_exec_approval/conversations.js";
import { outcomeOf, requestOf } from "../send_exec_approval/request.js";
import type { Link, Notice } from "./link.js";
import type { HermesNeeds } from "./needs.js";
import type { RunHost, Runs } from "./runs/runs.js";
import { Turns } from "./turns.js";

/** A smaller difference between the clocks is the message's own delay. */
const SAME_CLOCK_MS = 2000;
/** More than a plugin keeps unacknowledged. */
const NEWS_REMEMBERED = 2000;

/** One link's share of the queue: reports come in, in order, and decisions go out. */
export class Reports implements Source {
  readonly turns: Turns;
  private readonly inOrder = new PQueue({ concurrency: 1 });
  private readonly channel: Channel;
  private readonly clockOffsetMs: number;
  /** The keys reported so far, until the plugin says that this was all. */
  private replayed: Set<string> | null = new Set();
  private stopped = false;

  constructor(
    private readonly needs: Pick<HermesNeeds, "queue" | "intake" | "activity" | "sessions" | "logger">,
    private readonly runs: Pick<Runs, "observe" | "has" | "started">,
    private readonly gateway: RunHost,
    private readonly link: Pick<Link, "on" | "send" | "drop" | "request">,
    private readonly hello: Hello,
    who: Asker,
    private readonly synced: () => void,
    /** The keys of the news that has been taken, on this link or an earlier one. */
    private readonly heard = new Set<string>(),
  ) {
    const offsetMs = Date.now() - hello.now * 1000;
    this.clockOffsetMs = Math.abs(offsetMs) < SAME_CLOCK_MS ? 0 : offsetMs;
    this.turns = new Turns(needs, runs, who.source, link);
    this.channel = needs.intake.open(who, this);
    link.on("notice", (notice) => {
      if (!this.stopped)
        void this.inOrder.add(() => this.takeOnce(notice).catch((error) => this.failed(notice, error)));
    });
  }

  /** What a replaced link had not yet handled is out of date, and the new link reports it again. */
  stop(): void {
    this.stopped = true;
    this.inOrder.clear();
    this.channel.close();
  }

  deliver({ key }: AskRecord, verdict: Verdict): void {
    this.link.send({ type: "decide", key, ...verdict });
  }

  reread(): void {
    this.link.drop();
  }

  private async takeOnce(notice: Notice): Promise<void> {
    const key = "news" in notice && notice.news;
    if (!key) return this.take(notice);
    if (!this.heard.has(key)) await this.take(notice);
    const [oldest = ""] = this.heard.add(key);
    if (this.heard.size > NEWS_REMEMBERED) this.heard.delete(oldest);
    this.link.send({ type: "ack", key });
  }

  private async take(notice: Notice): Promise<void> {
    const { queue } = this.needs;
    const { id } = this.gateway;
    switch (notice.type) {
      case "ask":
        return this.report(notice);
      case "arrived":
        return queue.arrive(id, notice.key, notice.via);
      case "ended": {
        const ask = queue.find(id, notice.key)?.ask;
        if (ask)
          await this.channel.settle(notice.key, outcomeOf(notice.ending, ask.conversation.name, ask.session));
        return this.link.send({ type: "ack", key: notice.key });
      }
      case "refused":
        return this.channel.refuse(notice.key, notice.decision, REFUSALS[notice.why]());
      case "synced":
        return this.reconcile(notice.sessions);
      case "repo_moved":
        return queue.caution(id, notice.key, "repo_moved");
      case "result": {
        const record = queue.find(id, notice.key);
        if (record?.ask.state === "allowed") this.needs.sessions.setResult(record, notice);
        return;
      }
      case "session":
        return this.turns.take(notice);
      case "activity":
        return this.turns.activity(notice);
    }
  }

  private async report(report: Report): Promise<void> {
    const { gateway, channel, clockOffsetMs } = this;
    const { key, origin, ending } = report;
    this.replayed?.add(key);
    const { answerEverywhere } = this.hello;
    const request = requestOf(report, { gateway: gateway.id, answerEverywhere, clockOffsetMs });
    const { sessions, queue } = this.needs;
    if (sessions.get(request.conversation.id)) request.session = sessions.labelOf(request.conversation.id);
    if (ending) {
      await channel.raiseClosed(request, (conversation) => outcomeOf(ending, conversation, request.session));
      return this.link.send({ type: "ack", key });
    }
    // Its ending is about to follow, so it must not be offered again meanwhile.
    if (report.deciding && queue.find(gateway.id, key)) return;
    if ("call" in report.subject && !queue.find(gateway.id, key)) await this.resolve(report.subject.call);
    if (this.stopped) return;
    await channel.raise(request);
    if (report.repoMoved) await queue.caution(gateway.id, key, "repo_moved");
    if (isRunItself(origin) && !this.stopped) this.runs.observe(gateway, origin.session);
  }

  /** Only the bridge can find a command's paths, and only the gateway's host can say where they lead. */
  private async resolve(call: Call): Promise<void> {
    const paths = call.place ? await this.needs.intake.unresolvedIn(call) : [];
    if (!call.place || paths.length === 0) return;
    // Without them the call only asks.
    const reply = await this.link.request({ op: "resolve", paths }).catch(() => ({}));
    Object.assign(call.place.links, Links.safeParse(reply).data);
  }

  /** The gateway is the truth about what waits: what it did not report is gone. */
  private async reconcile(sessions: Standing[] = []): Promise<void> {
    const { replayed } = this;
    if (!replayed) return;
    this.replayed = null;
    await this.channel.reconcile(replayed);
    this.turns.adopt(sessions);
    this.synced();
  }

  /** What could not be committed was not acknowledged, so the next link brings it again. */
  private failed({ type }: Notice, err: unknown): void {
    this.needs.logger.error({ err, gateway: this.gateway.id, type }, "a gateway's report was not taken");
    if (!ONLY_NEWS.has(type) && err instanceof ShoninError && err.code === "storage_failed") {
      this.link.drop("The bridge cannot write its database. See its log.");
    }
  }
}

/** No ask depends on these, so they can wait for the next link. */
const ONLY_NEWS = new Set(["activity", "session", "result"]);

const REFUSALS = {
  stale: () =>
    new ShoninError(
      "stale_decision",
      "The file has changed since this was asked. Deny it, so that the agent asks anew.",
    ),
  invalid: () => new ShoninError("not_offered", "The gateway does not take that choice for this ask."),
  unknown: () => new ShoninError("gateway_error", "The gateway did not take that decision."),
};
