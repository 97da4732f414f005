import assert from "node:assert/strict";
import { setImmediate as settleDown } from "node:timers/promises";
import { vi } from "vitest";
import { Reports } from "../../src/adapter/reports.js";
import { Grants } from "../../src/policy/grants/grants.js";
import { ShoninError } from "../../src/protocol/errors.js";
import { AskQueue } from "../../src/queue/queue.js";
import { orphanSweeper } from "../../src/relay/orphans.js";
import { Relay } from "../../src/relay/relay.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import type { Database } from "../../src/store/database.js";
import { helloFrame } from "../support/fake-plugin.js";
import { type Entry, hasRun, ModelGateway } from "./gateway.js";
import { checkAtRest, checkStep } from "./promises.js";

const SOURCE = { id: "gw", agent: "hermes", name: "default" };

/** The real queue, relay, store and reconciling, between a model gateway and three devices. */
export class World {
  readonly gateway = new ModelGateway((frame) => this.wire?.toBridge.push(frame));
  /** Every decision that a device sent, and what it was told. */
  readonly sent: any[] = [];
  /** Each ask as it was last announced. */
  readonly seen = new Map<string, any>();
  readonly faults: string[] = [];
  readonly trace: string[] = [];
  store!: SqliteAskStore;
  queue!: AskQueue;
  private relay!: Relay;
  private sweep!: (nowMs: number) => Promise<void>;
  /** The link as the gateway sees it. The bridge may still hold an older one. */
  private wire: { toBridge: any[]; toGateway: any[]; hear(frame): void } | null = null;
  private reports: Reports | null = null;
  private diskFull = false;

  constructor(
    private readonly db: Database,
    private readonly random: () => number,
  ) {
    for (const table of ["asks", "ask_progress", "log", "held_grants", "grant_origins"])
      db.run(`DELETE FROM ${table}`);
    this.startBridge();
    this.link();
  }

  async run(steps: number) {
    const actions: [string, number, () => unknown][] = [
      ["raise", 5, () => this.gateway.raise(this.random() < 0.2)],
      ["to bridge", 14, () => this.toBridge()],
      ["to gateway", 8, () => this.toGateway()],
      ["decide", 9, () => this.decide()],
      ["confirm", 5, () => this.confirm()],
      ["end", 2, () => this.endAtSource()],
      [
        "stream",
        1,
        () =>
          this.withEntry((entry) => this.queue.arrive("gw", entry.report.key, "run_events").catch(() => {})),
      ],
      ["cut", 1, () => this.cut()],
      ["half open", 1, () => this.link()],
      ["redial", 5, () => this.wire ?? this.link()],
      ["kill bridge", 1, () => this.startBridge()],
      ["reboot gateway", 0.4, () => this.reboot()],
      ["wait", 1, () => vi.advanceTimersByTime(this.pick([100, 11_000]))],
      ["clock jump", 0.6, () => vi.setSystemTime(Date.now() + this.pick([-3_600_000, 3_600_000]))],
      ["sweep", 1, () => this.sweep(Date.now()).catch(() => {})],
      ["disk", 1, () => (this.diskFull = !this.diskFull && this.random() < 0.5)],
    ];
    const weighted = actions.flatMap((action) => Array(Math.round(action[1] * 5)).fill(action));
    for (let step = 0; step < steps; step++) {
      const [name, , act] = this.pick(weighted);
      // Messages often arrive together, and then share a commit.
      const together = name === "decide" && this.random() < 0.4;
      await this.step(name, together ? () => [this.toBridge(), act(), act()] : act);
    }
    await this.heal();
    checkAtRest(this);
  }

  private async step(name, act) {
    this.trace.push(name);
    act();
    await settleDown();
    assert.deepEqual(this.faults, []);
    checkStep(this);
  }

  private async heal() {
    this.diskFull = false;
    await this.step("heal", () => this.link());
    for (const entry of this.gateway.live()) if (entry.applied) this.confirmEntry(entry);
    while (this.wire?.toBridge.length || this.wire?.toGateway.length) {
      await this.step("drain", () => (this.wire?.toBridge.length ? this.toBridge(false) : this.toGateway()));
    }
  }

  /** Also what `kill -9` does: all that is not in the database is gone. */
  private startBridge() {
    vi.clearAllTimers();
    this.wire = this.reports = null;
    const store = new SqliteAskStore(this.db);
    const transaction = store.transaction.bind(store);
    store.transaction = (work) =>
      transaction(() => {
        const written = () => this.db.get<any>("SELECT total_changes() AS count").count;
        const [before, result] = [written(), work()];
        if (this.diskFull && written() > before) throw new ShoninError("storage_failed");
        return result;
      });
    this.store = store;
    this.queue = new AskQueue(store, new Grants(this.db));
    this.queue.on("changed", (record) => this.announced(record));
    for (const record of this.queue.list()) this.announced(record);
    this.relay = new Relay(this.queue);
    this.sweep = orphanSweeper(this.queue, this.relay);
  }

  private announced(record) {
    const before = this.seen.get(record.ask.id)?.ask;
    const { seq, shown, digest, state } = record.ask;
    if (before && (before.seq !== seq || before.shown !== shown || before.digest !== digest))
      this.faults.push("an ask changed");
    const wasFinal = before?.settledAt && before.state !== "unknown" && before.cause !== "source_lost";
    if (wasFinal) this.faults.push(`a ${before.state} ask became ${state}`);
    this.seen.set(record.ask.id, record);
  }

  private link() {
    this.cut();
    const wire = { toBridge: [], toGateway: [] as any[], hear: (_) => {} };
    const link: any = {
      on: (_, listener) => (wire.hear = listener),
      send: (frame) => wire.toGateway.push(frame),
      drop: () => this.wire === wire && this.cut(),
    };
    const { db, queue, relay } = this;
    const logger = { error: ({ err }) => err.code === "storage_failed" || this.faults.push(String(err)) };
    const core: any = { db, queue, relay, logger, activity: { remember() {} } };
    const hello: any = helloFrame({ boot: `${this.gateway.boot}` });
    this.reports = new Reports(core, {} as any, { id: "gw", source: SOURCE } as any, link, hello, () => {});
    relay.attach("gw", this.reports);
    this.wire = wire;
    this.gateway.replay();
  }

  /** Whatever was on its way is lost. */
  private cut() {
    this.reports?.stop();
    if (this.reports) this.relay.detach("gw", this.reports);
    this.wire = this.reports = null;
  }

  private reboot() {
    this.gateway.boot++;
    // The bridge is not told: to it, the old link is merely silent.
    this.wire = null;
  }

  private toBridge(mayRepeat = true) {
    const frame = this.wire?.toBridge.shift();
    if (frame) this.wire?.hear(frame);
    if (frame && mayRepeat && this.random() < 0.15) this.wire?.toBridge.unshift(frame);
  }

  private toGateway() {
    const frame = this.wire?.toGateway.shift();
    if (!frame) return;
    const refuse = frame.choice !== "deny" && this.random() < 0.1;
    this.gateway.receive(frame, refuse);
    if (this.random() < 0.15) this.gateway.receive(frame, refuse);
  }

  private decide() {
    const known = [...this.seen.values()];
    const open = known.filter(({ ask }) => !ask.settledAt);
    const record = this.pick(this.random() < 0.8 ? open : known);
    if (!record) return;
    const fresh = {
      askId: record.ask.id,
      key: record.key,
      choice: this.pick(["once", "once", "deny", "session", "always", "answer"]),
      digest: this.random() < 0.85 ? record.ask.digest : this.pick(["wrong", null]),
      grant: null,
      text: null,
      shownText: null,
      by: { kind: "device", id: this.pick(["x", "y", "z"]), name: "device" },
      proof: null,
    };
    const proposal = this.random() < 0.2 && this.sent.length > 0 ? this.pick(this.sent).proposal : fresh;
    const attempt: any = {
      proposal,
      digestHeld: proposal.digest === this.seen.get(proposal.askId).ask.digest,
    };
    this.sent.push(attempt);
    this.relay.decide(proposal).then(
      (ask) => Object.assign(attempt, { ask }),
      (error) => Object.assign(attempt, { error }),
    );
  }

  private confirm() {
    const entry = this.pick(this.gateway.live().filter(({ applied }) => applied));
    // A decision that is applied at the very deadline can still lose to it.
    if (entry && this.random() < 0.1) this.gateway.end(entry, { how: "timeout" });
    else if (entry) this.confirmEntry(entry);
  }

  private confirmEntry(entry: Entry) {
    assert(!hasRun(entry));
    this.gateway.end(entry, {
      how: "answered",
      choice: entry.applied.choice,
      decision: entry.applied.decision,
    });
  }

  private endAtSource() {
    const entry = this.pick(this.gateway.live().filter(({ applied }) => !applied));
    const endings = [
      { how: "timeout" },
      { how: "stopped" },
      { how: "answered", choice: this.pick(["once", "deny"]) },
    ];
    if (entry) this.gateway.end(entry, this.pick(endings));
  }

  private withEntry(act) {
    const entry = this.pick([...this.gateway.entries.values()]);
    if (entry) act(entry);
  }

  private pick<T>(items: T[]): T {
    return items[Math.floor(this.random() * items.length)];
  }
}
