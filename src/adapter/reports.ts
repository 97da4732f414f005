import PQueue from "p-queue";
import type { Core } from "../bridge/core.js";
import type { Ask } from "../protocol/ask.js";
import { ShoninError } from "../protocol/errors.js";
import type { Hello, Report } from "../protocol/link.js";
import type { Source, Verdict } from "../queue/ports.js";
import { type AskRecord, routeOf } from "../queue/record.js";
import { conversationIdOf, isRun } from "../send_exec_approval/conversations.js";
import { draftOf, outcomeOf, type Reporter } from "../send_exec_approval/draft.js";
import type { Link, Notice } from "./link.js";
import type { RunHost, Runs } from "./runs/runs.js";

/** A smaller difference between the clocks is the message's own delay. */
const SAME_CLOCK_MS = 2000;

type Needs = Pick<Core, "db" | "queue" | "relay" | "activity" | "logger">;

/** One link's share of the queue: reports come in, in order, and decisions go out. */
export class Reports implements Source {
  private readonly inOrder = new PQueue({ concurrency: 1 });
  /** The names under which the relay reaches this link's asks. */
  readonly routes: string[];
  private readonly reporter: Reporter;
  /** The keys reported so far, until the plugin says that this was all. */
  private replayed: Set<string> | null = new Set();
  private stopped = false;

  constructor(
    private readonly core: Needs,
    private readonly runs: Pick<Runs, "observe" | "has">,
    private readonly gateway: RunHost & { source: Ask["source"] },
    private readonly link: Pick<Link, "on" | "send" | "drop">,
    hello: Hello,
    private readonly synced: () => void,
  ) {
    const { source } = gateway;
    const offsetMs = Date.now() - hello.now * 1000;
    const route = `${source.id}/${hello.boot}`;
    // A gateway may have asked as a plain process, before its adapter connected.
    this.routes = hello.processOf ? [route] : [source.id, route];
    this.reporter = {
      source,
      name:
        hello.profile === "default"
          ? `Hermes on ${hello.host}`
          : `Hermes (${hello.profile}) on ${hello.host}`,
      boot: hello.boot,
      route: hello.processOf && route,
      answerEverywhere: hello.answerEverywhere,
      clockOffsetMs: Math.abs(offsetMs) < SAME_CLOCK_MS ? 0 : offsetMs,
    };
    link.on("notice", (notice) => {
      if (!this.stopped)
        void this.inOrder.add(() => this.take(notice).catch((error) => this.failed(notice, error)));
    });
  }

  /** What a replaced link had not yet handled is out of date, and the new link reports it again. */
  stop(): void {
    this.stopped = true;
    this.inOrder.clear();
  }

  check(): void {}

  deliver({ key }: AskRecord, verdict: Verdict): void {
    this.link.send({ type: "decide", key, ...verdict });
  }

  reread(): void {
    this.link.drop();
  }

  private async take(notice: Notice): Promise<void> {
    const { queue, relay } = this.core;
    const { id } = this.gateway;
    switch (notice.type) {
      case "ask":
        return this.report(notice);
      case "arrived":
        return queue.arrive(id, notice.key, notice.via);
      case "ended": {
        const known = queue.find(id, notice.key);
        if (known) await queue.settle(id, notice.key, outcomeOf(notice.ending, known.ask.conversation.name));
        return this.link.send({ type: "ack", key: notice.key });
      }
      case "refused": {
        const known = queue.find(id, notice.key);
        return known && relay.refused(known.ask.id, notice.decision, REFUSALS[notice.why]());
      }
      case "synced":
        return this.reconcile();
      case "activity":
        return this.activity(notice);
    }
  }

  private async report(report: Report): Promise<void> {
    const { queue, relay, activity, db } = this.core;
    const { key, origin, ending } = report;
    this.replayed?.add(key);
    const { draft, secrets } = draftOf(report, this.reporter, db.secret);
    activity.remember(draft.conversation.id, secrets);
    if (ending) {
      await queue.raiseClosed(draft, outcomeOf(ending, draft.conversation.name));
      return this.link.send({ type: "ack", key });
    }
    // Its ending is about to follow, so it must not be offered again meanwhile.
    if (report.deciding && queue.find(this.gateway.id, key)) return;
    await relay.raise(draft);
    if (isRun(origin)) this.runs.observe(this.gateway, origin.session);
  }

  /** The gateway is the truth about what waits: what it did not report is gone. */
  private async reconcile(): Promise<void> {
    const { replayed } = this;
    if (!replayed) return;
    this.replayed = null;
    const { queue } = this.core;
    const gone = queue
      .list(this.gateway.id)
      .filter((record) => this.routes.includes(routeOf(record)) && !replayed.has(record.key));
    await Promise.all(
      gone.map(({ ask, boot }) =>
        queue.abandon(ask.id, boot === this.reporter.boot ? "source_lost" : "source_restarted"),
      ),
    );
    this.synced();
  }

  private activity({ origin, kind, tool, text, ...rest }: Extract<Notice, { type: "activity" }>): void {
    if (isRun(origin) && !this.runs.has(origin.session)) return;
    const conversation = conversationIdOf(this.gateway.id, origin);
    if (kind === "tool_started")
      this.core.activity.toolStarted(conversation, tool ?? "", rest.arguments ?? {});
    else this.core.activity.add(conversation, kind, text, tool);
  }

  /** What could not be committed was not acknowledged, so the next link brings it again. */
  private failed({ type }: Notice, err: unknown): void {
    this.core.logger.error({ err, gateway: this.gateway.id, type }, "a gateway's report was not taken");
    if (type !== "activity" && err instanceof ShoninError && err.code === "storage_failed") {
      this.link.drop("The bridge cannot write its database. See its log.");
    }
  }
}

const REFUSALS = {
  stale: () =>
    new ShoninError(
      "stale_decision",
      "The file has changed since this was asked. Deny it, so that the agent asks anew.",
    ),
  invalid: () => new ShoninError("not_offered", "The gateway does not take that choice for this ask."),
};
