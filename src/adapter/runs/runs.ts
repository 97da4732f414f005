import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Ask } from "../../protocol/ask.js";
import type { Run } from "../../protocol/conversations.js";
import type { SessionNews } from "../../queue/sessions.js";
import { runId, splitId } from "../../send_exec_approval/conversations.js";
import type { HermesNeeds } from "../needs.js";
import { type HermesApi, HermesError, type RunEvent, type RunState } from "./api.js";

/** A gateway, as its runs see it. */
export interface RunHost {
  readonly id: string;
  readonly source: Ask["source"];
  /** Null while its API cannot be used. */
  readonly api: HermesApi | null;
  /** Each event of a run that we started, one after another. */
  onEvent(run: string, event: RunEvent): Promise<void>;
  /** Each reading of a run that has no stream. `state` is null until the first, and for a run that Hermes forgot. */
  onPoll?(run: string, state: RunState | null): Promise<void>;
  onEnd?(run: string, status: string): Promise<void>;
}

const FINAL = new Set(["completed", "failed", "cancelled", "interrupted"]);
const WAITING = "waiting_for_approval";
const POLL_MS = 500;
const FINISHED_KEPT = 100;

/** Starts runs and follows them to their end, by their stream or, without one, by their status. */
export class Runs {
  private readonly runs = new Map<string, { gateway: string; status: string; announced?: string }>();
  private readonly followed = new Set<string>();
  private readonly starting = new Set<Promise<string>>();
  private readonly stopping = new AbortController();

  constructor(private readonly needs: HermesNeeds) {
    setMaxListeners(0, this.stopping.signal);
    const sql = "SELECT run_id AS run, gateway, status FROM runs ORDER BY rowid";
    for (const { run, ...rest } of needs.db.all<{ run: string; gateway: string; status: string }>(sql)) {
      this.runs.set(run, rest);
    }
    needs.queue.on("changed", ({ ask }) => {
      const { kind, name } = splitId(ask.conversation.id);
      if (kind === "run") this.announce(name);
    });
  }

  list(): Run[] {
    return [...this.runs.keys()].flatMap((run) => this.describe(run) ?? []);
  }

  has(run: string): boolean {
    return this.runs.has(run);
  }

  isUnderWay(run: string): boolean {
    return this.has(run) && !FINAL.has(this.runs.get(run)?.status ?? "");
  }

  start(host: RunHost, api: HermesApi, text: string): Promise<string> {
    const starting = api.start(text).then((run) => {
      // The stream is taken before anything that could fail, since an ask may already be on it.
      this.follow(host, run, api);
      this.set(run, host.id, "running");
      this.needs.activity.add(runId(host.id, run), "said", text);
      this.tell(host, run, { type: "prompt", text });
      return run;
    });
    this.starting.add(starting);
    return starting.finally(() => this.starting.delete(starting));
  }

  /** The plugin's news of a run can overtake Hermes's word of its id. After this, `has` knows which are ours. */
  async started(): Promise<void> {
    await Promise.allSettled(this.starting);
  }

  /** Follows a run that another client started. Its stream is left to that client, which would lose events. */
  observe(host: RunHost, run: string): void {
    if (this.runs.has(run) || !host.api) return;
    this.set(run, host.id, "running");
    this.follow(host, run, null);
  }

  /** Picks up the runs that an earlier bridge was following. */
  resume(host: RunHost): void {
    for (const [run, { gateway, status }] of this.runs) {
      if (gateway === host.id && !FINAL.has(status)) this.follow(host, run, null);
    }
  }

  forget(gateway: string): void {
    for (const [run, known] of this.runs) if (known.gateway === gateway) this.runs.delete(run);
    this.needs.db.run("DELETE FROM runs WHERE gateway = ?", gateway);
  }

  stop(): void {
    this.stopping.abort();
  }

  private follow(host: RunHost, run: string, streamFrom: HermesApi | null): void {
    if (this.followed.has(run)) return;
    this.followed.add(run);
    const following = async (): Promise<void> => {
      // A stream that breaks says nothing about the run.
      const ended = streamFrom && (await this.stream(host, run, streamFrom).catch(() => false));
      if (!ended && !this.stopping.signal.aborted) await this.poll(host, run);
    };
    this.needs.background(following().finally(() => this.followed.delete(run)));
  }

  private async stream(host: RunHost, run: string, api: HermesApi): Promise<boolean> {
    for await (const event of api.events(run, this.stopping.signal)) {
      if (!this.has(run)) return true;
      const status = event.event.replace(/^run\./, "");
      if (event.event.startsWith("run.") && FINAL.has(status))
        return this.finish(host, run, { ...event, status });
      await host.onEvent(run, event);
    }
    return false;
  }

  private async poll(host: RunHost, run: string): Promise<void> {
    await host.onPoll?.(run, null);
    for (; ; await sleep(POLL_MS, null, { ref: false })) {
      const state = await host.api?.state(run).catch((error) => {
        const forgotten = error instanceof HermesError && error.hermesCode === "run_not_found";
        return forgotten ? { status: "cancelled", error: "Hermes no longer knows this run." } : undefined;
      });
      if (this.stopping.signal.aborted || !this.has(run)) return;
      if (!state) continue;
      if (FINAL.has(state.status)) return void (await this.finish(host, run, state));
      await host.onPoll?.(run, state);
      this.set(run, host.id, state.status === WAITING ? "running" : state.status);
    }
  }

  private async finish(host: RunHost, run: string, { status, output, error }: RunState): Promise<true> {
    const { activity, held, hub, sessions } = this.needs;
    await host.onEnd?.(run, error && status === "cancelled" ? "forgotten" : status);
    const conversation = runId(host.id, run);
    if (output) activity.add(conversation, "reply", output);
    const why = typeof error === "string" ? error : "";
    activity.add(conversation, error ? "turn_failed" : "turn_ended", why);
    this.set(run, host.id, status);
    const how = error || status === "failed" ? "failed" : status === "completed" ? "done" : "stopped";
    if (sessions.get(conversation))
      this.tell(host, run, { type: "finished", how, text: why || (output ?? "") });
    held.endSession(host.id, run);
    hub.broadcast("grants", {});
    return true;
  }

  private tell({ id, source }: RunHost, run: string, event: SessionNews["event"]): void {
    this.needs.sessions.take({ id: runId(id, run), source, name: run, event });
  }

  private set(run: string, gateway: string, status: string): void {
    const known = this.runs.get(run);
    if (known?.status === status) return;
    this.runs.set(run, { ...known, gateway, status });
    const finished = [...this.runs].filter(([, other]) => FINAL.has(other.status));
    const { db } = this.needs;
    db.transaction(() => {
      const upsert = "INSERT INTO runs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET status = excluded.status";
      db.run(upsert, run, gateway, status);
      for (const [old] of finished.slice(0, -FINISHED_KEPT)) {
        db.run("DELETE FROM runs WHERE run_id = ?", old);
        this.runs.delete(old);
      }
    });
    this.announce(run);
  }

  /** Hermes's own status stays at waiting after an expiry, and drops it while a second ask waits. */
  private describe(run: string): Run | undefined {
    const known = this.runs.get(run);
    if (!known) return undefined;
    const conversation = runId(known.gateway, run);
    const waits =
      !FINAL.has(known.status) &&
      this.needs.queue.list(known.gateway).some(({ ask }) => ask.conversation.id === conversation);
    return { runId: run, status: waits ? WAITING : known.status, gateway: known.gateway, conversation };
  }

  private announce(run: string): void {
    const [known, described] = [this.runs.get(run), this.describe(run)];
    if (!known || !described || known.announced === described.status) return;
    known.announced = described.status;
    this.needs.hub.broadcast("run", described);
  }
}
