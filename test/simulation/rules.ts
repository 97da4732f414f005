import assert from "node:assert/strict";
import type { Bridge } from "./bridge.js";
import { type Chance, callOf } from "./calls.js";
import type { Ground } from "./ground.js";

const allow = (command, more = {}) => ({ action: "allow", command, ...more });
const TERMS: any[] = [
  allow("npm test"),
  allow("npm test", { seconds: 10 }),
  allow("npm test", { agent: "script" }),
  allow("make lint"),
  allow("make lint", { agent: "script", seconds: 10 }),
  allow("git push"),
  { action: "deny", command: "make lint" },
  { action: "deny", command: "git push", seconds: 10 },
  { action: "ask", command: "npm test", agent: "hermes" },
];

/** The rules and the pause as the person understands them. It shares no code with the real ones. */
export class ModelRules {
  private isPaused = false;
  private readonly rules = new Map<string, { terms: any; device: string; untilMs: number; uses: number }>();
  /** The messages that have had their one effect. */
  private readonly taken = new Set<string>();
  /** Each lets a change go on that waits for its passkey. */
  private passkeys: (() => void)[] = [];

  constructor(
    private readonly ground: Ground,
    private readonly revoked: Set<string>,
    private readonly chance: Chance,
  ) {}

  readonly demandPasskey = () =>
    this.chance.random() < 0.8 ? Promise.resolve() : new Promise<void>((go) => this.passkeys.push(go));

  givePasskey() {
    this.passkeys.shift()?.();
  }

  bridgeDied() {
    this.passkeys = [];
  }

  add(bridge: Bridge) {
    return this.send(bridge, { op: "add", rules: [this.chance.pick(TERMS)] });
  }

  async remove(bridge: Bridge) {
    const id = this.chance.pick([...this.rules.keys()]);
    if (id) await this.send(bridge, { op: "remove", id });
  }

  pauseOrResume(bridge: Bridge) {
    return this.send(bridge, { op: this.chance.random() < (this.isPaused ? 0.8 : 0.3) ? "resume" : "pause" });
  }

  /** For an ask that has just been raised. */
  checkRuling({ ask, decisions: [decision] }) {
    const { parts, isUnclear, isGrave } = callOf(ask);
    const { agent } = ask.source;
    const live = this.live().filter(([, { terms }]) => (terms.agent ?? agent) === agent);
    const about = (action) =>
      live.filter(([, { terms }]) => terms.action === action && parts.includes(terms.command));
    // A script is covered only by a rule that names it.
    const allowing = about("allow").filter(([, { terms }]) => agent === "hermes" || terms.agent);
    const isCovered =
      !isUnclear &&
      !isGrave &&
      !ask.card.warnings.includes("smart_denied") &&
      parts.every((part) => allowing.some(([, { terms }]) => terms.command === part));
    const did = decision ? `${decision.by.kind} ${decision.choice}` : "nothing";
    const [denying, [asking]] = [about("deny"), about("ask")];
    if (denying.length > 0) assert.equal(did, "rule deny", "a deny rule did not deny");
    else if (this.isPaused) assert.equal(did, "nothing", "a call was answered during a pause");
    else if (asking) assert.equal(did, "nothing", "a call was answered against an ask rule");
    else if (did !== "grant once")
      assert.equal(did, isCovered ? "rule once" : "nothing", "the allow rules did not do as they say");

    const grounds = decision?.choice === "deny" ? denying : allowing;
    for (const id of decision?.rules ?? (asking ? [asking[0]] : [])) {
      const [, rule] = (decision ? grounds : [asking]).find(([each]) => each === id) ?? [];
      assert(rule, "a decision rests on a rule that does not apply");
      rule.uses++;
    }
  }

  checkAtRest({ book }: Bridge) {
    assert.deepEqual(
      [Boolean(book.paused), book.unreadable, book.list().map(({ id, uses }) => `${id} ${uses}`)],
      [this.isPaused, [], this.live().map(([id, { uses }]) => `${id} ${uses}`)],
      "the listed rules, their uses or the pause are not as they were left",
    );
  }

  private live() {
    return [...this.rules].filter(
      ([, { terms, device, untilMs }]) =>
        Date.now() < untilMs && !(terms.action === "allow" && this.revoked.has(device)),
    );
  }

  /** There are few nonces, so a message is often one that was sent before. */
  private async send({ handlers, credentials }: Bridge, change) {
    const device = this.chance.pick(this.ground.devices);
    const credential = credentials.get(device.id);
    if (!credential) return;
    const subject = change.id ?? TERMS.indexOf(change.rules?.[0]);
    const nonce = `nonce ${change.op} ${subject} ${change.id ? 0 : this.chance.pick([0, 1])}`;
    const { bridgeId: bridge } = this.ground.db;
    const message = JSON.stringify({ type: "shonin.rules", version: 1, bridge, nonce, change });
    const signed = { message, signature: device.sign(message) };
    const result = await handlers["rules.change"](signed, { credential }).catch((error) => {
      if (!["unauthenticated", "not_found"].includes(error.code)) throw error;
    });
    if (!result) return;
    assert(!this.revoked.has(device.id), "a revoked device changed the rules");
    if (this.taken.has(device.id + nonce)) return;
    this.taken.add(device.id + nonce);
    if (change.op === "remove") this.rules.delete(change.id);
    else if (change.op !== "add") this.isPaused = change.op === "pause";
    else if (!this.rules.has(result.added[0].id)) {
      const [terms] = change.rules;
      const untilMs = Date.now() + (terms.seconds ?? Number.POSITIVE_INFINITY) * 1000;
      this.rules.set(result.added[0].id, { terms, device: device.id, untilMs, uses: 0 });
    }
  }
}
