// The design's promises, checked against what the model gateway knows really happened.
import assert from "node:assert/strict";
import { hasRun } from "./gateway.js";
import type { World } from "./world.js";

const STATE_OF = { timeout: "expired", stopped: "cancelled" };
const stateOf = ({ how, choice }) => STATE_OF[how] ?? (choice === "deny" ? "denied" : "allowed");

export function checkStep({ gateway, program, sent, seen, decisions, bridge: { queue } }: World) {
  const records = [...seen.values()];
  const decisionOf = (id) => decisions.get(id);

  for (const [key, { applied, report }] of gateway.entries) {
    if (!applied) continue;
    const decision = decisionOf(applied.decision);
    assert(decision, "a decision reached the gateway before it was committed");
    assert.equal(applied.choice, decision.choice, "what was sent is not what was stored");
    assert.equal(decision.key, key, "a decision met another ask than its own");
    if (decision.by.kind !== "device") continue;
    const authors = sent.filter(
      ({ proposal }) =>
        proposal.key === key && proposal.choice === applied.choice && proposal.by.id === decision.by.id,
    );
    assert(authors.length > 0, "a decision met an ask that it did not name");
    assert(
      applied.choice === "deny" || authors.some(({ digestHeld }) => digestHeld),
      "an allow with a wrong digest was relayed",
    );
    const choices = report.subject.call.smartDenied
      ? ["once", "deny"]
      : ["once", "session", "always", "deny"];
    assert(choices.includes(applied.choice), "a choice that was not offered was relayed");
    const uncertain = ["outcome_unknown", "storage_failed"];
    const mayHaveRun = authors.some(({ error }) => !error || uncertain.includes(error.code));
    assert(
      mayHaveRun || !hasRun(gateway.entries.get(key) as never),
      "a device was told that nothing ran, and it ran",
    );
  }

  for (const [key, { verdict }] of program.requests) {
    if (!verdict) continue;
    const decision = decisionOf(verdict.decision);
    assert(
      decision?.key === key && decision.choice === verdict.choice,
      "a program's verdict is no decision stored for its request",
    );
  }

  for (const { ask, key } of records) {
    if (ask.source.id === "gw" || !ask.choice) continue;
    const { verdict } = program.requests.get(key) ?? {};
    assert.equal(ask.choice, verdict?.choice, "the log has a choice that the program did not act on");
  }

  for (const { ask, key } of records.filter((record) => record.ask.source.id === "gw")) {
    const { ending, applied } = gateway.entries.get(key) as any;
    assert(!applied || ask.state !== "waiting", "an ask that Hermes has a decision for is offered again");
    if (!ask.settledAt || ask.state === "unknown") continue;
    if (ask.cause === "source_lost" || ask.cause === "source_restarted") {
      const ours = seen.get(ask.id).decisions.some(({ id }) => id === ending?.decision);
      assert(!ours && ask.choice === null, "a decision that took effect is logged as cancelled");
      continue;
    }
    assert(ending, `an ask is ${ask.state} before its source said so`);
    assert.equal(ask.state, stateOf(ending), "the log differs from what happened");
    assert.equal(ask.choice, ending.choice ?? null);
    assert.equal(
      ask.by?.id ?? undefined,
      decisionOf(ending.decision)?.by.id,
      "the wrong decider is credited",
    );
  }

  for (const { proposal, ask } of sent) {
    if (!ask) continue;
    const taken = gateway.entries.get(proposal.key)?.ending ?? program.requests.get(proposal.key)?.verdict;
    assert(
      taken?.choice === proposal.choice && ask.by.id === proposal.by.id,
      "a device was told that it won, and did not",
    );
  }

  const open = queue.list();
  assert.equal(new Set(open.map(({ key }) => key)).size, open.length, "one ask has two cards");
  const announced = records.filter(({ ask }) => !ask.settledAt);
  assert(
    open.length === announced.length && open.every((record, index) => record === announced[index]),
    "the queue differs from what was announced",
  );
}

/** A doubt is not committed: a stored `relaying` is read as `unknown`. */
const asStored = (record) =>
  JSON.stringify(
    record.ask.state === "unknown" ? { ...record, ask: { ...record.ask, state: "relaying" } } : record,
  );
/** A change to an ask makes a new record. */
const texts = new WeakMap<object, string>();

export function checkStored({ bridge: { store, queue } }: World) {
  const [stored, open] = [store.openRecords(), queue.list()];
  assert.equal(stored.length, open.length, "what was announced is not what is stored");
  for (const [index, record] of open.entries()) {
    if (!texts.has(record)) texts.set(record, asStored(record));
    assert.equal(asStored(stored[index]), texts.get(record), "what was announced is not what is stored");
  }
}

/** Once every message has arrived, nothing is lost and nothing is in doubt. */
export function checkAtRest({ gateway, program, bridge: { queue } }: World) {
  const waiting = queue.list().map(({ key, ask }) => `${key} ${ask.state}`);
  assert.deepEqual(
    waiting.sort(),
    [
      ...gateway.live().map(({ report }) => report.key),
      ...[...program.requests].flatMap(([key, { verdict, over }]) => (verdict || over ? [] : [key])),
    ]
      .map((key) => `${key} waiting`)
      .sort(),
    "an ask is lost",
  );
  for (const [key, { boot, ending }] of gateway.entries) {
    if (boot === gateway.boot && ending)
      assert.equal(queue.find("gw", key)?.ask.state, stateOf(ending), "an ending is lost");
  }
}
