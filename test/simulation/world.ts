import assert from "node:assert/strict";
import { setImmediate as settleDown } from "node:timers/promises";
import { vi } from "vitest";
import { Reports } from "../../src/adapter/reports.js";
import { helloFrame } from "../support/fake-plugin.js";
import { type Bridge, clocks, startBridge } from "./bridge.js";
import { CALLS } from "./calls.js";
import { type Entry, hasRun, ModelGateway } from "./gateway.js";
import type { Ground } from "./ground.js";
import { ModelChat, ModelPush } from "./outlets.js";
import { ModelProgram } from "./program.js";
import { checkAtRest, checkStep, checkStored } from "./promises.js";
import { ModelRules } from "./rules.js";

const SOURCE = { id: "gw", agent: "hermes", name: "default" };

type Action = [name: string, weight: number, act: () => unknown];

/** The bridge's real parts, between a model gateway, a model program, three devices, a chat and a push service. */
export class World {
  readonly gateway = new ModelGateway((frame) => this.wire?.toBridge.push(frame));
  readonly program: ModelProgram;
  readonly rules: ModelRules;
  readonly chat: ModelChat;
  readonly push: ModelPush;
  /** The ids of credentials and of grants. */
  readonly revoked = new Set<string>();
  /** Every decision that a device sent, and what it was told. */
  readonly sent: any[] = [];
  /** Each ask as it was last announced. */
  readonly seen = new Map<string, any>();
  /** Every decision that was announced, with its ask's key. */
  readonly decisions = new Map<string, any>();
  readonly trace: string[] = [];
  bridge!: Bridge;
  /** What was thrown where the schedule could not catch it. */
  private readonly faults: unknown[] = [];
  /** The link as the gateway sees it. The bridge may still hold an older one. */
  private wire: { toBridge: any[]; toGateway: any[]; hear(frame): void } | null = null;
  private reports: Reports | null = null;
  /** The count of writes at which the database was last compared with the queue. */
  private comparedAt = -1;

  constructor(
    private readonly ground: Ground,
    readonly random: () => number,
  ) {
    const view = {
      askOf: (id) => this.seen.get(id).ask,
      verify: (check) => this.verify(check),
      isDiskFull: () => ground.db.isFull,
    };
    this.program = new ModelProgram({ id: ground.program, name: "here", role: "source" });
    this.rules = new ModelRules(ground, this.revoked, this);
    this.chat = new ModelChat(view, this);
    this.push = new ModelPush(view);
    this.restart();
    this.link();
    this.dial();
  }

  async run(steps: number) {
    const actions = this.chooseActions();
    const ends: number[] = [];
    for (const [, weight] of actions) ends.push((ends.at(-1) ?? 0) + weight);
    try {
      for (let step = 0; step < steps; step++) {
        const drawn = this.random() * (ends.at(-1) as number);
        const [name, , act] = actions[ends.findIndex((end) => drawn < end)];
        await this.step(name, act);
      }
      await this.heal();
      checkAtRest(this);
      this.rules.checkAtRest(this.bridge);
      this.chat.checkAtRest(this.bridge.queue.list().map(({ ask }) => ask));
      this.push.checkAtRest();
    } finally {
      this.bridge.kill();
    }
  }

  /** Each schedule leaves some groups out, so that it goes deeper into the others. */
  private chooseActions(): Action[] {
    const { rules, chat, push, program, ground } = this;
    const calls = [this.pick(CALLS), this.pick(CALLS)];
    const command = () => this.pick(calls).command;
    // Messages often arrive together, and then share a commit.
    const crowded = (act) => () => (this.random() < 0.4 ? [this.toBridge(), act(), act()] : act());
    const always: Action[] = [
      ["raise", 5, () => this.gateway.raise(command(), this.random() < 0.2)],
      ["to bridge", 14, () => this.toBridge()],
      ["to gateway", 8, () => this.toGateway()],
      ["confirm", 5, () => this.confirm()],
      ["end", 1.5, () => this.endAtSource()],
      ["stream", 0.5, () => this.stream()],
      ["wait", 1, () => this.wait(this.pick([100, 11_000]))],
      ["sweep", 1, () => this.sweep()],
    ];
    const devices: Action[] = [
      ["decide", 8, crowded(() => this.decide())],
      ["decide all", 2, () => this.decideAll()],
    ];
    const programs: Action[] = [
      [
        "program raises",
        3,
        () => this.revoked.has(ground.program) || program.raise(command(), this.pick([5000, 600_000])),
      ],
      ["program hears", 6, () => program.hear()],
      ["program cut", 0.6, () => program.cut()],
      ["program redials", 3, () => program.isConnected || this.dial()],
    ];
    const ruling: Action[] = [
      ["add rule", 5, () => rules.add(this.bridge).catch(this.report)],
      ["remove rule", 1, () => rules.remove(this.bridge).catch(this.report)],
      ["pause or resume", 1.5, () => rules.pauseOrResume(this.bridge).catch(this.report)],
      ["passkey", 1, () => rules.givePasskey()],
    ];
    const outlets: Action[] = [
      ["moment", 6, () => this.wait(this.pick([450, 450, 5500]))],
      ["press", 7, crowded(() => chat.press(this.bridge).catch(this.report))],
      ["type", 0.5, () => chat.type(this.bridge).catch(this.report)],
      ["chat's mood", 1.5, () => chat.changeMood()],
      [
        "push's mood",
        1.5,
        () => (push.mood = this.pick(["well", "down", "down", "hangs", "throws"] as const)),
      ],
    ];
    const revoking: Action[] = [
      ["revoke", 1.2, () => this.revoke()],
      ["decide and revoke", 0.4, () => [this.decide(), this.toBridge(), this.revoke()]],
      ["revoke grant", 1, () => this.revokeGrant()],
    ];
    const breakdowns: Action[] = [
      ["cut", 1, () => this.cut()],
      ["half open", 1, () => this.link()],
      ["redial", 5, () => this.wire ?? this.link()],
      ["kill bridge", 1, () => this.restart()],
      ["reboot gateway", 0.4, () => this.reboot()],
      ["clock jump", 0.8, () => vi.setSystemTime(Date.now() + this.pick([-3_600_000, 3_600_000]))],
      ["disk", 1, () => (ground.db.isFull = !ground.db.isFull && this.random() < 0.5)],
    ];
    const groups = [devices, programs, ruling, outlets, revoking, breakdowns];
    return [always, ...groups.filter(() => this.random() < 0.7)].flat();
  }

  private async step(name, act) {
    this.trace.push(name);
    act();
    await settleDown();
    if (this.faults.length > 0) throw this.faults[0];
    checkStep(this);
    // With no write, the stored asks are as they were, and checkStep has compared the queue with what was announced.
    if (this.comparedAt !== this.ground.db.askWrites) checkStored(this);
    this.comparedAt = this.ground.db.askWrites;
  }

  private verify(check: () => void) {
    try {
      check();
    } catch (error) {
      this.report(error);
    }
  }

  /** A full disk and a push service that refuses are the schedule's own doing. */
  private readonly report = (error: any) => {
    if (error.code !== "storage_failed" && error.code !== "outlet_failed") this.faults.push(error);
  };

  private async heal() {
    this.ground.db.isFull = false;
    this.push.mood = "well";
    await this.step("heal", () => [this.chat.changeMood("well"), this.link()]);
    await this.drain();
    await this.step("heal program", () => this.dial());
    // Long enough for every retry, and for a press to give up waiting for its source.
    for (let round = 0; round < 3; round++) {
      await this.drain();
      await this.step("rest", () => [this.wait(31_000), this.sweep()]);
    }
    await this.drain();
    await this.step("rest", () => {});
  }

  private async drain() {
    for (;;) {
      for (const entry of this.gateway.live()) if (entry.applied) this.confirmEntry(entry);
      if (this.wire?.toBridge.length) await this.step("drain", () => this.toBridge(false));
      else if (this.wire?.toGateway.length) await this.step("drain", () => this.toGateway());
      else if (this.program.hasMail) await this.step("drain program", () => this.program.hear());
      else return;
    }
  }

  private wait(ms) {
    vi.advanceTimersByTime(ms);
  }

  private sweep() {
    this.bridge.sweeper.sweep(clocks()).catch(this.report);
  }

  private stream() {
    this.withEntry(({ report }) =>
      this.bridge.queue.arrive("gw", report.key, "run_events").catch(this.report),
    );
  }

  private dial() {
    if (!this.revoked.has(this.ground.program)) this.program.connect(this.bridge.handlers);
  }

  private revoke() {
    const { devices, chat, program } = this.ground;
    const id = this.pick([...devices, ...devices].map((device) => device.id).concat(chat, program));
    if (this.revoked.has(id)) return;
    this.verify(() => {
      this.bridge.credentials.revoke(id);
      this.revoked.add(id);
      if (id === program) this.program.shutOut();
    });
  }

  private revokeGrant() {
    const grant = this.pick(this.bridge.held.list());
    if (grant) this.verify(() => this.bridge.held.revoke(grant.id) && this.revoked.add(grant.id));
  }

  /** Also what `kill -9` does: all that is not in the database is gone. */
  private restart() {
    this.bridge?.kill();
    // Clearing the timers also sets the fake clock back to its start.
    const nowMs = Date.now();
    vi.clearAllTimers().setSystemTime(nowMs);
    this.wire = this.reports = null;
    this.program.cut(true);
    this.rules.bridgeDied();
    this.chat.bridgeDied();
    this.push.forgive();
    const { report, chat, push, rules } = this;
    const announced = (record) => this.announced(record);
    this.bridge = startBridge(this.ground, {
      report,
      announced,
      chat,
      push,
      demandPasskey: rules.demandPasskey,
    });
    for (const record of this.bridge.queue.list()) this.announced(record);
    this.comparedAt = -1;
  }

  private announced(record) {
    const { id, seq, shown, digest, state, settledAt } = record.ask;
    const before = this.seen.get(id)?.ask;
    this.seen.set(id, record);
    if (before) {
      assert(before.seq === seq && before.shown === shown && before.digest === digest, "an ask changed");
      const wasFinal = before.settledAt && before.state !== "unknown" && before.cause !== "source_lost";
      assert(!wasFinal, `a ${before.state} ask became ${state}`);
    } else if (!settledAt) this.rules.checkRuling(record);
    if (state !== "waiting") this.push.forgive(id);
    for (const decision of record.decisions) {
      if (this.decisions.has(decision.id)) continue;
      this.decisions.set(decision.id, { ...decision, key: record.key });
      const { kind } = decision.by;
      assert(!this.revoked.has(decision.by.id), `a revoked ${kind} decided`);
      assert(
        !before || kind === "device" || kind === "chat",
        `a ${kind} answered an ask that was already there`,
      );
      if (kind === "grant") assert(this.hasGrantFor(record), "a grant that nobody in force gave");
      if (kind === "chat") this.chat.checkDecision(record, decision);
    }
  }

  private hasGrantFor({ ask }) {
    const gives = (earlier) =>
      earlier.state === "allowed" &&
      (earlier.grant || (earlier.choice === "session" && earlier.source.id !== "gw"));
    return (
      !ask.card.warnings.includes("smart_denied") &&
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
    const hello: any = helloFrame({ boot: `${this.gateway.boot}` });
    const who = { source: SOURCE, name: "Hermes", boot: hello.boot };
    this.reports = new Reports(this.bridge.needs, {} as any, { id: "gw" } as any, link, hello, who, () => {});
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
    this.follow(proposal, this.bridge.relay.decide(proposal));
  }

  private decideAll() {
    const open = this.bridge.queue.list();
    const conversation = this.pick(open)?.ask.conversation.id;
    const together = open.filter(({ ask }) => ask.conversation.id === conversation);
    if (together.length === 0) return;
    const { by, choice, grant } = this.proposalFor(together[0]);
    const proposals = together.map((record) => ({ ...this.proposalFor(record), by, choice, grant }));
    const results = this.bridge.relay.decideAll(proposals);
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
      by: { kind: "device", id: this.pick(this.ground.devices).id, name: "device" },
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

  pick<T>(items: T[]): T {
    return items[Math.floor(this.random() * items.length)];
  }
}
