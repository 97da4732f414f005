import { randomUUID } from "node:crypto";
import type { Core } from "../bridge/core.js";
import { type Ask, Choice } from "../protocol/ask.js";
import { ShoninError } from "../protocol/errors.js";
import type { Source, Verdict } from "../queue/ports.js";
import type { AskRecord, Outcome } from "../queue/record.js";
import { runId, splitId } from "../send_exec_approval/conversations.js";
import { type HermesApi, HermesError, type RunEvent, type RunState } from "./api.js";
import { draftOfEvent } from "./draft.js";
import type { RunHost } from "./runs.js";

interface Sent {
  choice: string;
  /** Our decision's id for each ask, by the ask's key. */
  decisions: Map<string, string>;
}

interface RunView {
  toolsRunning: number;
  streamLost: boolean;
  /** Answers of ours that the stream has yet to echo. An echo with none here is somebody else's answer. */
  sent: Sent[];
}

const GONE = new Set(["approval_not_pending", "approval_not_active", "run_not_found"]);
const ELSEWHERE = "another client of Hermes's API";

/**
 * The asks of a Hermes that has no plugin. Its answers carry no id and settle a run's oldest ask, and
 * it reports no expiry, so this infers what it must and refuses whenever an answer might go astray.
 */
export class DirectAsks implements Source, RunHost {
  readonly id: string;
  private readonly views = new Map<string, RunView>();

  constructor(
    private readonly core: Pick<Core, "db" | "queue" | "relay" | "activity" | "background">,
    private readonly source: Ask["source"],
    readonly api: HermesApi,
    private readonly timeoutMs: number,
  ) {
    this.id = source.id;
  }

  check({ ask }: AskRecord, choice: Verdict["choice"]): void {
    const run = splitId(ask.conversation.id).name;
    if (this.openIn(run)[0]?.ask.id !== ask.id) throw new ShoninError("not_oldest", undefined, { ask });
    if (choice !== "deny" && (this.views.get(run)?.streamLost ?? true)) {
      throw new ShoninError(
        "undecidable",
        "The run's stream was lost, so it can only be denied or stopped.",
        { ask },
      );
    }
    if (this.isNearDeadline(ask)) {
      const why = "Too close to Hermes's timeout: the answer might meet the next ask. Not run.";
      throw new ShoninError("expired", why, { ask });
    }
  }

  deliver(record: AskRecord, verdict: Verdict): void {
    this.core.background(this.answer([{ record, verdict }], false));
  }

  denyAll(denials: { record: AskRecord; verdict: Verdict }[]): void {
    this.core.background(this.answer(denials, true));
  }

  async onEvent(run: string, event: RunEvent): Promise<void> {
    const view = this.viewOf(run);
    const conversation = runId(this.id, run);
    switch (event.event) {
      case "approval.request":
        await this.closeOverdue(run);
        return this.raise(run, randomUUID(), event);
      case "approval.responded": {
        const ours = view.sent[0]?.choice === event.choice ? view.sent.shift() : undefined;
        return this.settleAnswered(
          run,
          ours ?? { choice: event.choice ?? "", decisions: new Map() },
          event.resolved ?? 1,
        );
      }
      case "tool.started":
        view.toolsRunning++;
        // Hermes cuts its preview short, and half a secret can no longer be recognised.
        return this.core.activity.add(conversation, "tool_started", "", event.tool);
      case "tool.completed":
        view.toolsRunning = Math.max(0, view.toolsRunning - 1);
        this.core.activity.add(conversation, event.error ? "tool_failed" : "tool_finished", "", event.tool);
        // While another tool runs, the ask may be that one's.
        return view.toolsRunning === 0 ? this.closeAll(run) : this.closeOverdue(run);
    }
  }

  async onPoll(run: string, state: RunState | null): Promise<void> {
    const { queue } = this.core;
    this.viewOf(run).streamLost = true;
    for (const { ask } of this.openIn(run)) await queue.annotate(ask.id, { offered: ["deny"] });
    if (!state) return;
    const waits = state.status === "waiting_for_approval";
    await (waits ? this.closeOverdue(run) : this.closeAll(run, state.status));
    if (waits && state.last_event === "approval.request" && this.openIn(run).length === 0) {
      const description = "The run's stream was lost, and Hermes does not say again what it asks.";
      await this.raise(run, `${run}@${state.updated_at}`, { event: "approval.request", description });
    }
  }

  async onEnd(run: string, status: string): Promise<void> {
    await this.closeAll(run, status);
    this.views.delete(run);
  }

  private async raise(run: string, key: string, event: RunEvent): Promise<void> {
    const expiresAt = new Date(Date.now() + this.timeoutMs).toISOString();
    const { draft, secrets } = draftOfEvent(
      event,
      { source: this.source, run, key, expiresAt },
      this.core.db.secret,
    );
    this.core.activity.remember(draft.conversation.id, secrets);
    await this.core.relay.raise(draft);
  }

  private async answer(answers: { record: AskRecord; verdict: Verdict }[], all: boolean): Promise<void> {
    const { queue, relay } = this.core;
    const [first] = answers;
    if (!first) return;
    const run = splitId(first.record.ask.conversation.id).name;
    const view = this.viewOf(run);
    const decisions = new Map(answers.map(({ record, verdict }) => [record.key, verdict.decision]));
    const sent: Sent = { choice: first.verdict.choice, decisions };
    const each = (step: (id: string, decision: string) => Promise<void>): Promise<unknown> =>
      Promise.all(answers.map(({ record, verdict }) => step(record.ask.id, verdict.decision)));
    try {
      // Hermes would still run a command that is allowed up to a second after a stop.
      const status = sent.choice === "deny" ? "running" : (await this.api.state(run)).status;
      if (status !== "running" && status !== "waiting_for_approval") return await this.closeAll(run, status);
      if (!all && queue.get(first.record.ask.id)?.ask.state !== "relaying") return;
      if (!all && this.isNearDeadline(first.record.ask)) throw new ShoninError("expired");
      view.sent.push(sent);
      const resolved = await this.api.answer(run, sent.choice, all);
      if (view.sent.includes(sent)) await this.settleAnswered(run, sent, resolved);
    } catch (error) {
      if (!(error instanceof ShoninError)) throw error;
      const code = error instanceof HermesError ? error.hermesCode : error.code;
      if (code === null && view.sent.includes(sent)) {
        await each((id, decision) => queue.doubt(id, decision));
        return this.reread(first.record);
      }
      view.sent = view.sent.filter((other) => other !== sent);
      if (code && GONE.has(code)) await this.closeAll(run);
      else await each((id, decision) => relay.refused(id, decision, error));
    }
  }

  /** An answer whose reply was lost is never sent again. If the run still waits, the person may deny it. */
  reread({ ask }: AskRecord): void {
    const run = splitId(ask.conversation.id).name;
    const { queue, background } = this.core;
    const read = async (): Promise<void> => {
      const state = await this.api.state(run).catch(() => null);
      if (state?.status !== "waiting_for_approval") return;
      for (const { ask: doubted, decisions } of this.openIn(run)) {
        if (doubted.state !== "unknown") continue;
        // The lost answer may still be on its way, or what waits may already be the next ask.
        await queue.annotate(doubted.id, { offered: ["deny"] });
        await queue.release(doubted.id, decisions.at(-1)?.id ?? "");
      }
    };
    background(read());
  }

  /** Settles the asks that one answer met: those that it named, if it was ours, and then the oldest. */
  private async settleAnswered(run: string, { choice, decisions }: Sent, resolved: number): Promise<void> {
    const known = Choice.safeParse(choice).data;
    const others = this.openIn(run).flatMap(({ key }) => (decisions.has(key) ? [] : [key]));
    const keys = [...decisions.keys(), ...others].slice(0, resolved);
    // Only once: whichever of the reply and the echo comes second must not take the next ask too.
    for (const key of keys) if (!decisions.has(key)) decisions.set(key, "");
    for (const key of keys) {
      const outcome: Outcome = known
        ? { choice: known, decision: decisions.get(key), where: ELSEWHERE }
        : { state: "cancelled", cause: "answered_at_source" };
      await this.core.queue.settle(this.id, key, outcome);
    }
  }

  private async closeOverdue(run: string): Promise<void> {
    for (const record of this.openIn(run)) {
      if (Date.now() > Date.parse(record.ask.expiresAt))
        await this.close(record, { state: "expired", cause: "timeout" });
    }
  }

  /** The run's asks are over, though Hermes did not say why. */
  private async closeAll(run: string, known?: string): Promise<void> {
    const open = this.openIn(run);
    if (open.length === 0) return;
    const status = known ?? (await this.api.state(run).catch(() => null))?.status;
    for (const record of open) {
      if (status === "forgotten") await this.core.queue.abandon(record.ask.id, "source_restarted");
      else if (status === "stopping" || status === "cancelled") {
        await this.close(record, { state: "cancelled", cause: "stopped" });
      } else if (this.isNearDeadline(record.ask))
        await this.close(record, { state: "expired", cause: "timeout" });
      else await this.close(record, { state: "cancelled", cause: "turn_ended" });
    }
  }

  /** An answer that was sent and not confirmed may have run the command, whatever else is inferred. */
  private async close({ ask, key }: AskRecord, outcome: Extract<Outcome, { state: string }>): Promise<void> {
    const { queue } = this.core;
    const sent = this.views
      .get(splitId(ask.conversation.id).name)
      ?.sent.some(({ decisions }) => decisions.has(key));
    if (sent || ask.state === "unknown") await queue.abandon(ask.id, outcome.cause);
    else await queue.settle(this.id, key, outcome);
  }

  private isNearDeadline(ask: Ask): boolean {
    return Date.now() > Date.parse(ask.expiresAt) - Math.min(5000, this.timeoutMs / 4);
  }

  private openIn(run: string): AskRecord[] {
    const conversation = runId(this.id, run);
    return this.core.queue.list(this.id).filter(({ ask }) => ask.conversation.id === conversation);
  }

  private viewOf(run: string): RunView {
    const view = this.views.get(run) ?? { toolsRunning: 0, streamLost: false, sent: [] };
    this.views.set(run, view);
    return view;
  }
}
