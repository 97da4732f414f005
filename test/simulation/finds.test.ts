// Faults that take more schedules to meet than a short run has.
import { setImmediate as settleDown } from "node:timers/promises";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { ChatFailure } from "../../src/outlets/chats/service.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { type Bridge, startBridge } from "./bridge.js";
import { Ground } from "./ground.js";
import { ModelProgram } from "./program.js";

const home = scratchFolder();
afterAll(() => removeFolder(home));

let ground: Ground;
let bridge: Bridge;
const faults: unknown[] = [];
const chat = { card: undefined as any, losesReplies: false };

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date", "performance"] });
  async function take(drawing) {
    chat.card = drawing;
    if (chat.losesReplies) throw new ChatFailure("no reply");
    return "1";
  }
  ground = new Ground(home);
  bridge = startBridge(ground, {
    report: (error) => faults.push(error),
    announced() {},
    demandPasskey: async () => {},
    chat: { fits: () => true, mostButtons: 3, post: take, edit: (_, drawing) => take(drawing) } as any,
    push: { id: "push", send: async () => ({}) },
  } as any);
});
afterEach(() => {
  bridge.kill();
  vi.useRealTimers();
  expect(faults.splice(0)).toEqual([]);
});

async function after(ms: number) {
  await settleDown();
  vi.advanceTimersByTime(ms);
  await settleDown();
  await settleDown();
}

test("a card is redrawn after an edit whose reply was lost, though its ask is back where it was", async () => {
  const program = new ModelProgram({ id: ground.program, name: "here", role: "source" });
  program.connect(bridge.handlers);
  program.raise("npm test", 600_000);
  await after(500);
  const [{ ask }] = bridge.queue.list();
  async function decideUnheard() {
    const by = { kind: "device", id: ground.devices[0].id, name: "x" };
    bridge.relay.decide({ askId: ask.id, digest: ask.digest, choice: "deny", by } as any).catch(() => {});
    await after(11_000);
  }
  await decideUnheard();
  expect(chat.card.title).toMatch(/^Outcome unknown/);

  chat.losesReplies = true;
  program.connect(bridge.handlers);
  await after(0);
  await after(0);
  expect(chat.card.title).toMatch(/^Needs approval/);
  chat.losesReplies = false;
  await decideUnheard();
  expect(chat.card).toMatchObject({ title: expect.stringMatching(/^Outcome unknown/), rows: [] });
});

test("an ask that waits again gets the card that it never had", async () => {
  const program = new ModelProgram({ id: ground.program, name: "here", role: "source" });
  program.connect(bridge.handlers);
  // Only three equal calls have a card at a time.
  for (let count = 0; count < 4; count++) program.raise("npm test", 600_000);
  await after(500);
  const [first, , , last] = bridge.queue.list();
  const by = { kind: "device", id: ground.devices[0].id, name: "x" };
  bridge.relay
    .decide({ askId: last.ask.id, digest: last.ask.digest, choice: "deny", by } as any)
    .catch(() => {});
  await bridge.handlers["source.withdraw"](
    { agent: "script", request: first.key },
    { credential: { id: ground.program } },
  );
  await after(0);
  expect(bridge.board.posts.get(last.ask.id)).toBeUndefined();
  await bridge.queue.release(last.ask.id, bridge.queue.require(last.ask.id).decisions[0].id);
  await after(0);
  expect(bridge.board.posts.get(last.ask.id)?.message).toBe("1");
});

test("a rule for a time that is listed is also applied, after the clock has gone forward and back", async () => {
  const [device] = ground.devices;
  const change = { op: "add", rules: [{ action: "deny", command: "make", seconds: 60 }] };
  const message = JSON.stringify({
    type: "shonin.rules",
    version: 1,
    bridge: ground.db.bridgeId,
    nonce: "12345678",
    change,
  });
  const credential = bridge.credentials.get(device.id);
  await bridge.handlers["rules.change"]({ message, signature: device.sign(message) }, { credential });
  const counts = () => [bridge.book.list().length, bridge.book.inForce().deny.length];
  vi.setSystemTime(Date.now() + 3_600_000);
  expect(counts()).toEqual([0, 0]);
  vi.setSystemTime(Date.now() - 3_600_000);
  expect(counts()).toEqual([1, 1]);
});

test("a card is redrawn once the disk has room, though tidying another one failed", async () => {
  const program = new ModelProgram({ id: ground.program, name: "here", role: "source" });
  program.connect(bridge.handlers);
  program.raise("npm test", 600_000);
  await after(500);
  chat.losesReplies = true;
  program.raise("make lint", 600_000);
  await after(5500);
  expect(bridge.board.posts.all().map(({ message }) => message)).toEqual(["1", null]);
  for (const { key: request } of bridge.queue.list())
    await bridge.handlers["source.withdraw"](
      { agent: "script", request },
      { credential: { id: ground.program } },
    );
  chat.losesReplies = false;
  ground.db.isFull = true;
  await after(1000);
  expect(faults.splice(0)).toMatchObject([{ code: "storage_failed" }]);
  ground.db.isFull = false;
  await after(30_000);
  expect(chat.card).toMatchObject({ body: expect.stringContaining("npm test"), rows: [] });
});
