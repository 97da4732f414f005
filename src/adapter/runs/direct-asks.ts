import { type Ask, Choice } from "../../protocol/ask.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Source, Verdict } from "../../queue/ports.js";
import type { AskRecord, Outcome } from "../../queue/record.js";
import type { Channel } from "../../relay/intake.js";
import { runId, splitId } from "../../send_exec_approval/conversations.js";
import type { HermesNeeds } from "../needs.js";
import { type AnswerTarget, type HermesApi, HermesError, type RunEvent, type RunState } from "./api.js";
import { requestOfEvent } from "./request.js";
import { keyFor, type RequestIds, targetOf } from "./request-ids.js";
import type { RunHost } from "./runs.js";

interface Sent {
  choice: string;
  requestId?: string;
  /** Our decision's id for each ask, by the ask's key. */
  decisions: Map<string, string>;
  /** It is for an ask that was not the run's oldest. */
  outOfTurn?: boolean;
  /** The keys of the asks that it settled, once that is known. */
  met?: string[];
}

interface RunView {
  toolsRunning: number;
  streamLost: boolean;
  /** Answers of ours that the stream has yet to echo. An echo with none here is somebody else's answer. */
  sent: Sent[];
  /** When each ask runs out by the steady clock, which is the kind that Hermes goes by. */
  dueAt: Map<string, number>;
}

const GONE = new Set(["approval_not_pending", "approval_not_active", "run_not_found", "stale_generation"]);
const ELSEWHERE = "another client of Hermes's API";

/**
 * The asks of a Hermes that has no plugin. Until it has echoed an id, an answer is taken to settle a run's oldest
 * ask. It reports no expiry, so this infers what it must and refuses whenever an answer might go astray.
 */
export class DirectAsks implements Source, RunHost {
  readonly id: string;
  private channel: Channel;
  private readonly views = new Map<string, RunView>();

  constructor(
    private readonly needs: HermesNeeds,
    readonly source: Ask["source"],
    readonly api: HermesApi,
    private readonly ids: RequestIds,
    private readonly timeoutMs: number,
  ) {
    this.id = source.id;
    this.channel = this.open();
  }

  setLinked(linked: boolean): void {
    if (linked) this.channel = this.open();
    else this.channel.close();
  }

  check(record: AskRecord, choice: Verdict["choice"]): void {
    const { ask, key } = record;
    const run = splitId(ask.conversation.id).name;
    const byId = targetOf(key).request_id && (this.ids.areHeeded || this.ids.hasNewerForm);
    if (!byId && this.openIn(run)[0]?.ask.id !== ask.id)
      throw new ShoninError("not_oldest", undefined, { ask });
    if (choice !== "deny" && (this.views.get(run)?.streamLost ?? true)) {
      throw new ShoninError(
        "undecidable",
        "The run's stream was lost, so it can only be denied or stopped.",
        { ask },
      );
    }
    if (this.isNearDeadline(record, choice)) {
      const why = "Too close to Hermes's timeout: the answer might meet the next ask. Not run.";
      throw new ShoninError("expired", why, { ask });
    }
  }

  deliver(record: AskRecord, verdict: Verdict): void {
    this.needs.background(this.answer([{ record, verdict }], false));
  }

  denyAll(denials: { record: AskRecord; verdict: Verdict }[]): void {
    if (this.ids.hasNewerForm) for (const { record, verdict } of denials) this.deliver(record, verdict);
    else this.needs.background(this.answer(denials, true));
  }

  async onEvent(run: string, event: RunEvent): Promise<void> {
    const view = this.viewOf(run);
    const conversation = runId(this.id, run);
    switch (event.event) {
      case "approval.request":
        await this.closeOverdue(run);
        return this.raise(run, keyFor(event), event);
      case "approval.responded": {
        const { choice = "", request_id: echo, resolved = 1 } = event;
        // Where ids are heeded, an answer that names none is not one of ours that did.
        const ours = view.sent.find((sent) =>
          echo || this.ids.areHeeded
            ? sent.requestId === echo && sent.choice === choice
            : sent.choice === choice,
        );
        view.sent = view.sent.filter((sent) => sent !== ours);
        return this.settleAnswered(run, ours ?? { choice, decisions: new Map() }, resolved, echo);
      }
      case "approval.settled":
        // It does not say how. If the answer was ours, its reply will.
        if (view.sent.some(({ requestId }) => requestId === event.prompt_id)) return;
        return this.closeAll(run, undefined, keyFor(event));
      case "tool.started":
        view.toolsRunning++;
        // Hermes cuts its preview short, and half a secret can no longer be recognised.
        return this.needs.activity.add(conversation, "tool_started", "", event.tool);
      case "tool.completed":
        view.toolsRunning = Math.max(0, view.toolsRunning - 1);
        this.needs.activity.add(conversation, event.error ? "tool_failed" : "tool_finished", "", event.tool);
        // While another tool runs, the ask may be that one's.
        return view.toolsRunning === 0 ? this.closeAll(run) : this.closeOverdue(run);
    }
  }

  async onPoll(run: string, state: RunState | null): Promise<void> {
    const { queue } = this.needs;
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
    const newerForm = this.ids.hasNewerForm || event.prompt_id !== undefined;
    this.viewOf(run).dueAt.set(key, performance.now() + this.timeoutMs);
    const request = requestOfEvent(event, { gateway: this.id, run, key, expiresAt, newerForm });
    await this.channel.raise({ ...request, session: this.needs.sessions.labelOf(request.conversation.id) });
  }

  private open(): Channel {
    const { source } = this;
    return this.needs.intake.open({ source, name: `Hermes at ${source.name}` }, this);
  }

  private async answer(answers: { record: AskRecord; verdict: Verdict }[], all: boolean): Promise<void> {
    const { queue } = this.needs;
    const [first] = answers;
    if (!first) return;
    const run = splitId(first.record.ask.conversation.id).name;
    const view = this.viewOf(run);
    const decisions = new Map(answers.map(({ record, verdict }) => [record.key, verdict.decision]));
    const target: AnswerTarget = all ? { resolve_all: true } : targetOf(first.record.key);
    const outOfTurn = !all && this.openIn(run)[0]?.key !== first.record.key;
    const sent: Sent = { choice: first.verdict.choice, requestId: target.request_id, decisions, outOfTurn };
    const each = (step: (id: string, decision: string) => Promise<void>): Promise<unknown> =>
      Promise.all(answers.map(({ record, verdict }) => step(record.ask.id, verdict.decision)));
    try {
      // Hermes would still run a command that is allowed up to a second after a stop.
      const status = sent.choice === "deny" ? "running" : (await this.api.state(run)).status;
      if (status !== "running" && status !== "waiting_for_approval") return await this.closeAll(run, status);
      if (!all && queue.get(first.record.ask.id)?.ask.state !== "relaying") return;
      if (!all && this.isNearDeadline(first.record, sent.choice)) throw new ShoninError("expired");
      view.sent.push(sent);
      const { resolved, echo } = await this.api.answer(run, sent.choice, target);
      if (view.sent.includes(sent)) await this.settleAnswered(run, sent, resolved, echo);
    } catch (error) {
      if (!(error instanceof ShoninError)) throw error;
      const code = error instanceof HermesError ? error.hermesCode : error.code;
      if (code === null && view.sent.includes(sent)) {
        await each((id, decision) => queue.doubt(id, decision));
        return this.reread(first.record);
      }
      view.sent = view.sent.filter((other) => other !== sent);
      // A Hermes that heeds the id says this of that ask alone.
      const only = code === "approval_not_pending" && sent.requestId ? first.record.key : undefined;
      if (code && GONE.has(code)) await this.closeAll(run, undefined, only);
      else
        await Promise.all([...decisions].map(([key, decision]) => this.channel.refuse(key, decision, error)));
    }
  }

  /** An answer whose reply was lost is never sent again. If the run still waits, the person may deny it. */
  reread({ ask }: AskRecord): void {
    const run = splitId(ask.conversation.id).name;
    const { queue, background } = this.needs;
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

  /** Settles the asks that one answer met: the one whose id Hermes echoed, or else the oldest. */
  private async settleAnswered(run: string, sent: Sent, resolved: number, echo?: string): Promise<void> {
    const { choice, decisions, requestId } = sent;
    if (requestId) this.ids.areHeeded = echo === requestId;
    const known = Choice.safeParse(choice).data;
    const open = this.openIn(run).map(({ key }) => key);
    const oldestFirst = sent.outOfTurn ? open : [...new Set([...decisions.keys(), ...open])];
    const named = [...decisions.keys(), ...open].filter((key) => echo && targetOf(key).request_id === echo);
    // Only once: whichever of the reply and the event comes second must not take the next ask too.
    sent.met ??= (echo ? named : oldestFirst).slice(0, resolved);
    for (const key of sent.met) {
      const outcome: Outcome = known
        ? { choice: known, decision: decisions.get(key), where: ELSEWHERE }
        : { state: "cancelled", cause: "answered_at_source" };
      await this.channel.settle(key, outcome);
    }
  }

  private async closeOverdue(run: string): Promise<void> {
    for (const record of this.openIn(run)) {
      if (Math.max(...this.timesLeftMs(record)) < 0)
        await this.close(record, { state: "expired", cause: "timeout" });
    }
  }

  /** The run's asks are over, or `only` the one with that key, though Hermes did not say why. */
  private async closeAll(run: string, known?: string, only?: string): Promise<void> {
    const open = this.openIn(run).filter(({ key }) => key === (only ?? key));
    if (open.length === 0) return;
    const status = known ?? (await this.api.state(run).catch(() => null))?.status;
    for (const record of open) {
      if (status === "forgotten") await this.needs.queue.abandon(record.ask.id, "source_restarted");
      else if (status === "stopping" || status === "cancelled") {
        await this.close(record, { state: "cancelled", cause: "stopped" });
      } else if (this.isNearDeadline(record, "deny"))
        await this.close(record, { state: "expired", cause: "timeout" });
      else await this.close(record, { state: "cancelled", cause: "turn_ended" });
    }
  }

  /** An answer that was sent and not confirmed may have run the command, whatever else is inferred. */
  private async close({ ask, key }: AskRecord, outcome: Extract<Outcome, { cause: string }>): Promise<void> {
    const { queue } = this.needs;
    const sent = this.views
      .get(splitId(ask.conversation.id).name)
      ?.sent.some(({ decisions }) => decisions.has(key));
    if (sent || ask.state === "unknown") await queue.abandon(ask.id, outcome.cause);
    else await this.channel.settle(key, outcome);
  }

  /** After a sleep the two clocks disagree. Either may then be Hermes's, so an allow needs time by both. */
  private isNearDeadline(record: AskRecord, choice: string): boolean {
    const leftMs = (choice === "deny" ? Math.max : Math.min)(...this.timesLeftMs(record));
    return leftMs < Math.min(5000, this.timeoutMs / 4);
  }

  private timesLeftMs({ ask, key }: AskRecord): number[] {
    const dueAt = this.views.get(splitId(ask.conversation.id).name)?.dueAt.get(key);
    const byWallClock = Date.parse(ask.expiresAt) - Date.now();
    return dueAt === undefined ? [byWallClock] : [byWallClock, dueAt - performance.now()];
  }

  private openIn(run: string): AskRecord[] {
    const conversation = runId(this.id, run);
    return this.needs.queue.list(this.id).filter(({ ask }) => ask.conversation.id === conversation);
  }

  private viewOf(run: string): RunView {
    const view = this.views.get(run) ?? { toolsRunning: 0, streamLost: false, sent: [], dueAt: new Map() };
    this.views.set(run, view);
    return view;
  }
}
