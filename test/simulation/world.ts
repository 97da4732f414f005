import assert from "node:assert/strict";
import { setImmediate as settleDown } from "node:timers/promises";
import { vi } from "vitest";
import { Reports } from "../../src/adapter/reports.js";
import { Grants } from "../../src/policy/grants/grants.js";
import { HeldGrants } from "../../src/policy/grants/held.js";
import { ShoninError } from "../../src/protocol/errors.js";
import { AskQueue } from "../../src/queue/queue.js";
import { Intake } from "../../src/relay/intake.js";
import { Relay } from "../../src/relay/relay.js";
import { Secrets } from "../../src/relay/secrets.js";
import { sourceFeature } from "../../src/relay/sources/feature.js";
import { Sweeper } from "../../src/relay/sweep.js";
import { Hub } from "../../src/server/hub.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import type { Database } from "../../src/store/database.js";
import { helloFrame } from "../support/fake-plugin.js";
import { type Entry, hasRun, ModelGateway } from "./gateway.js";
import { ModelProgram } from "./program.js";
import { checkAtRest, checkStep } from "./promises.js";

const SOURCE = { id: "gw", agent: "hermes", name: "default" };

const DEVICES = ["x", "y", "z"];

/** The real intake, queue, relay, grants, store and sweep, between a model gateway, a model program and three devices. */
export class World {
  readonly gateway = new ModelGateway((frame) => this.wire?.toBridge.push(frame));
  readonly program = new ModelProgram();
  readonly revoked = new Set<string>();
  /** Every decision that a device sent, and what it was told. */
  readonly sent: any[] = [];
  /** Each ask as it was last announced. */
  readonly seen = new Map<string, any>();
  readonly faults: string[] = [];
  readonly trace: string[] = [];
  store!: SqliteAskStore;
  queue!: AskQueue;
  private relay!: Relay;
  private intake!: Intake;
  private sweeper!: Sweeper;
  private sourceHandlers: unknown;
  /** The steady clock, which jumps leave alone. */
  private steadyMs = 0;
  /** The link as the gateway sees it. The bridge may still hold an older one. */
  private wire: { toBridge: any[]; toGateway: any[]; hear(frame): void } | null = null;
  private reports: Reports | null = null;
  private diskFull = false;

  constructor(
    private readonly db: Database,
    private readonly random: () => number,
  ) {
    for (const table of ["asks", "ask_progress", "log", "held_grants", "grant_origins", "credentials"])
      db.run(`DELETE FROM ${table}`);
    this.startBridge();
    this.link();
    this.program.connect(this.sourceHandlers);
  }

  async run(steps: number) {
    const actions: [string, number, () => unknown][] = [
      ["raise", 5, () => this.gateway.raise(this.random() < 0.2)],
      ["to bridge", 14, () => this.toBridge()],
      ["to gateway", 8, () => this.toGateway()],
      ["decide", 9, () => this.decide()],
      ["decide all", 2, () => this.decideAll()],
      ["revoke", 0.6, () => this.revoke(this.pick(DEVICES.slice(1)))],
      ["program raises", 3, () => this.program.raise(this.pick([5000, 600_000]))],
      ["program hears", 6, () => this.program.hear()],
      ["program cut", 0.6, () => this.program.cut()],
      ["program redials", 3, () => this.program.isConnected || this.program.connect(this.sourceHandlers)],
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
      ["wait", 1, () => this.wait(this.pick([100, 11_000]))],
      ["clock jump", 0.6, () => vi.setSystemTime(Date.now() + this.pick([-3_600_000, 3_600_000]))],
      ["sweep", 1, () => this.sweep()],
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
      for (const entry of this.gateway.live()) if (entry.applied) this.confirmEntry(entry);
    }
    await this.step("heal program", () => this.program.connect(this.sourceHandlers));
    while (this.program.hasMail) await this.step("drain program", () => this.program.hear());
    await this.step("sweep", () => this.sweep());
    await this.step("sweep", () => [this.wait(11_000), this.sweep()]);
    while (this.program.hasMail) await this.step("drain program", () => this.program.hear());
  }

  private wait(ms) {
    this.steadyMs += ms;
    vi.advanceTimersByTime(ms);
  }

  private sweep() {
    this.sweeper.sweep({ wallMs: Date.now(), steadyMs: this.steadyMs }).catch(() => {});
  }

  private revoke(id) {
    this.revoked.add(id);
    const sql =
      "INSERT OR REPLACE INTO credentials (id, role, name, created_at, revoked_at) VALUES (?, 'device', '', '', '')";
    this.db.run(sql, id);
  }

  /** Also what `kill -9` does: all that is not in the database is gone. */
  private startBridge() {
    vi.clearAllTimers();
    this.wire = this.reports = null;
    this.program.cut(true);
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
    const isInForce = (id) => !this.revoked.has(id);
    const policies = [new Grants(this.db, new HeldGrants(this.db), () => [])];
    this.queue = new AskQueue({
      store,
      policies,
      isInForce,
      report: (error) => this.faults.push(String(error)),
    });
    this.queue.on("changed", (record) => this.announced(record));
    for (const record of this.queue.list()) this.announced(record);
    this.relay = new Relay(this.queue);
    const [{ queue, relay }, secrets, hub] = [this, new Secrets(this.db.secret), new Hub()];
    this.intake = new Intake(queue, relay, secrets);
    this.sweeper = new Sweeper(
      { queue, relay, isInForce, hub },
      { wallMs: Date.now(), steadyMs: this.steadyMs },
    );
    const rest = {
      credentials: { devices: () => [] },
      agents: [],
      sessions: { addHosts: () => {} },
      background: (work) => work.catch(() => {}),
    };
    this.sourceHandlers = sourceFeature({ queue, intake: this.intake, secrets, hub, ...rest }).handlers;
  }

  private announced(record) {
    const before = this.seen.get(record.ask.id)?.ask;
    const { seq, shown, digest, state } = record.ask;
    if (before && (before.seq !== seq || before.shown !== shown || before.digest !== digest))
      this.faults.push("an ask changed");
    const wasFinal = before?.settledAt && before.state !== "unknown" && before.cause !== "source_lost";
    if (wasFinal) this.faults.push(`a ${before.state} ask became ${state}`);
    for (const decision of record.decisions.slice(this.seen.get(record.ask.id)?.decisions.length ?? 0)) {
      if (this.revoked.has(decision.by.id)) this.faults.push("a revoked device decided");
      if (decision.by.kind === "grant" && !this.hasGrantFor(record))
        this.faults.push("a grant that nobody in force gave");
    }
    this.seen.set(record.ask.id, record);
  }

  private hasGrantFor({ ask }) {
    const gives = (earlier) =>
      earlier.state === "allowed" &&
      (earlier.grant || (earlier.choice === "session" && earlier.source.id !== "gw"));
    return (
      ask.card.warnings.length === 0 &&
      [...this.seen.values()].some(
        ({ ask: earlier }) =>
          earlier.digest === ask.digest && gives(earlier) && !this.revoked.has(earlier.by.id),
      )
    );
  }

  private link() {
    this.cut();
    const wire = { toBridge: [], toGateway: [] as any[], hear: (_) => {} };
    const link: any = {
      on: (_, listener) => (wire.hear = listener),
      send: (frame) => wire.toGateway.push(frame),
      drop: () => this.wire === wire && this.cut(),
    };
    const { queue, intake } = this;
    const logger = { error: ({ err }) => err.code === "storage_failed" || this.faults.push(String(err)) };
    const needs: any = { queue, intake, logger, sessions: { get() {} } };
    const hello: any = helloFrame({ boot: `${this.gateway.boot}` });
    const who = { source: SOURCE, name: "Hermes", boot: hello.boot };
    this.reports = new Reports(needs, {} as any, { id: "gw" } as any, link, hello, who, () => {});
    this.wire = wire;
    this.gateway.replay();
  }

  /** Whatever was on its way is lost. */
  private cut() {
    this.reports?.stop();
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
    const proposal =
      this.random() < 0.2 && this.sent.length > 0 ? this.pick(this.sent).proposal : this.proposalFor(record);
    this.follow(proposal, this.relay.decide(proposal));
  }

  private decideAll() {
    const open = this.queue.list();
    const conversation = this.pick(open)?.ask.conversation.id;
    const together = open.filter(({ ask }) => ask.conversation.id === conversation);
    if (together.length === 0) return;
    const { by, choice, grant } = this.proposalFor(together[0]);
    const proposals = together.map((record) => ({ ...this.proposalFor(record), by, choice, grant }));
    const results = this.relay.decideAll(proposals);
    for (const [index, proposal] of proposals.entries()) {
      this.follow(
        proposal,
        results.then((all: any) =>
          all[index].status === "fulfilled" ? all[index].value : Promise.reject(all[index].reason),
        ),
      );
    }
  }

  private proposalFor({ ask, key }): any {
    const choice = this.pick(["once", "once", "deny", "session", "always", "answer"]);
    return {
      askId: ask.id,
      key,
      choice,
      digest: this.random() < 0.85 ? ask.digest : this.pick(["wrong", null]),
      grant: choice === "once" && this.random() < 0.4 ? { scope: "time", seconds: 600 } : null,
      text: null,
      shownText: null,
      by: { kind: "device", id: this.pick(DEVICES), name: "device" },
      proof: null,
    };
  }

  private follow(proposal, result: Promise<unknown>) {
    const attempt: any = {
      proposal,
      digestHeld: proposal.digest === this.seen.get(proposal.askId).ask.digest,
    };
    this.sent.push(attempt);
    result.then(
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
