import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { ShoninSource } from "../../src/client/index.js";
import { spawnCli } from "../support/cli.js";
import { Terminal } from "../support/pty.js";
import { Stack } from "../support/stack.js";

let stack: Stack;
let terminal: Terminal;
beforeAll(async () => {
  stack = await Stack.start();
  await stack.bridge.login();
  terminal = Terminal.cli(stack.bridge.home, ["watch"], { env: { NO_COLOR: "1" } });
  await terminal.shows("Nothing is waiting.");
});
afterEach(() => stack.denyAll());
afterAll(async () => {
  await terminal?.close();
  await stack?.close();
});

test("y allows; a bare Enter, a number and a mistyped command do nothing", async () => {
  const { ask, target, conversation } = await raise();
  await type(ask, "\r1\r/skp\r/back\r");
  await terminal.shows(/no numbered options.*y: allow once.*cannot be handed back/s);
  expect(terminal.screen()).toContain(`command: ${target.command}`);
  expect(terminal.screen()).not.toContain(ask.reach.time.en);
  expect(await stateOf(ask)).toBe("waiting");
  await type(ask, "y\r");
  await terminal.shows(`${ask.id}  allowed once by terminal`);
  await stack.finished(conversation);
  expect(target.exists()).toBe(false);
});

test("n denies, other text reaches the model, and /skip comes round again", async () => {
  const [first, second] = [await raise(), await raise()];
  await type(first.ask, "/skip\r");
  await type(second.ask, "yes but use git clean\r");
  await type(first.ask, "n\r");
  expect(await stack.finished(second.conversation)).toContain("yes but use git clean");
  expect(await stack.closed(first.ask)).toMatchObject({ state: "denied", text: null });
  expect([first.target.exists(), second.target.exists()]).toEqual([true, true]);
});

test("a line begun for an ask that is answered elsewhere does not answer the next", async () => {
  const [first, second] = [await raise(), await raise()];
  await type(first.ask, "y");
  await terminal.shows(/> y$/);
  await stack.phone.decide(first.ask, { choice: "deny" });
  await terminal.shows(new RegExp(`${first.ask.id}  denied by phone.*\\(will not be sent\\) y$`, "s"));
  // Well past the pause that guards a new prompt: only the line's owner can stop it now.
  await new Promise((resolve) => setTimeout(resolve, 800));
  terminal.type("\r");
  await terminal.shows(new RegExp(`Not sent[^\\n]*\\n${second.ask.id}>$`));
  expect(await stateOf(second.ask)).toBe("waiting");
});

test("lines typed ahead answer only the ask that was showing, and a paste never submits", async () => {
  const [first, second] = [await raise(), await raise()];
  await type(first.ask, "y\ry\ry\r");
  await type(second.ask, "\x1b[200~y\ruse make\r\x1b[201~");
  await terminal.shows(/> y use make$/);
  expect([await stateOf(first.ask), await stateOf(second.ask)]).toEqual(["allowed", "waiting"]);
  terminal.type("\r");
  expect(await stack.closed(second.ask)).toMatchObject({ state: "denied", text: "y use make" });
});

test("a line begun while nothing waited does not answer what arrives", async () => {
  await terminal.shows(/Nothing is waiting\.$/);
  terminal.type("y");
  await terminal.shows(/\) y$/);
  const { ask } = await raise();
  await terminal.shows(ask.id);
  terminal.type("\r");
  await prompts(ask);
  expect(await stateOf(ask)).toBe("waiting");
});

test("a question takes a number or words", async () => {
  const question: [string, object] = ["clarify", { question: "Which colour?", choices: ["red", "green"] }];
  const conversation = await stack.begin("chat", script(question, question));
  const first = await stack.ask("Which colour?");
  await terminal.shows("2. green");
  await type(first, "２\r");
  expect(await stack.closed(first)).toMatchObject({ state: "answered", text: "green" });
  await type(await stack.ask("Which colour?"), "teal, please\r");
  expect(await stack.finished(conversation)).toContain("teal, please");
});

test("/back hands an ask back, and a closed question takes no y and is declined by other words", async () => {
  const source = new ShoninSource({ url: stack.bridge.url, token: stack.bridge.token("source") });
  try {
    const call = source.ask({ call: { tool: "Bash", arguments: { command: "make it" } }, canHandBack: true });
    await type(await stack.ask("make it"), "always\r/back\r");
    expect(await call).toMatchObject({ state: "handed_back" });
    await terminal.shows("That is not offered here.");
    const question = source.ask({ question: { text: "Where?", options: ["dev", "live"], freeText: false } });
    await type(await stack.ask("Where?"), "y\r3\rask Aiko\r");
    expect(await question).toMatchObject({ state: "denied", text: "ask Aiko" });
  } finally {
    await source.close();
  }
});

test("an ask is still answered after the bridge has been killed and started again", async () => {
  const { ask, target, conversation } = await raise();
  await prompts(ask);
  await stack.bridge.kill();
  await terminal.shows("Trying again");
  await terminal.shows("Connected.");
  await stack.linked();
  await type(ask, "y\r");
  await stack.finished(conversation);
  expect(target.exists()).toBe(false);
});

test("piped input answers nothing, and piped output is plain text or JSON lines", async () => {
  const { ask } = await raise();
  const text = spawnCli(stack.bridge.home, ["watch"], { input: "y\ny\n" });
  const json = spawnCli(stack.bridge.home, ["watch", "--json"], { input: "y\n" });
  try {
    for (const { output } of [text, json]) await expect.poll(() => output.stdout).toContain(ask.id);
    await stack.phone.decide(ask, { choice: "deny" });
    await expect.poll(() => text.output.stdout).toContain(`${ask.id}  denied by phone`);
    expect(text.output.stdout).not.toContain("\x1b");
    const lines = () => json.output.stdout.trim().split("\n");
    await expect.poll(() => lines().map((line) => JSON.parse(line).state)).toEqual(["waiting", "denied"]);
  } finally {
    for (const { child } of [text, json]) child.kill();
  }
  expect(await text.exited).toBe(0);
});

test("always names its reach, and takes a second, separate always", async () => {
  const { ask, target, conversation } = await raise();
  const confirming = new RegExp(`${ask.id} confirm>$`);
  await type(ask, "always\ralways\r");
  await terminal.shows(confirming);
  expect(terminal.screen()).toContain(`This allows ${ask.reach.always.en}`);
  terminal.type("y\r");
  await terminal.shows("Nothing was sent.");
  expect(await stateOf(ask)).toBe("waiting");
  await type(ask, "always\r");
  await terminal.shows(confirming);
  terminal.type("always\r");
  expect(await stack.closed(ask)).toMatchObject({ choice: "always" });
  await stack.finished(conversation);
  expect(target.exists()).toBe(false);
});

test("NO_COLOR is kept, Ctrl-C exits 0, and a revoked terminal exits 1", async () => {
  const other = Terminal.cli(stack.bridge.home, ["watch"], { env: { NO_COLOR: "" } });
  await other.shows("Nothing is waiting.");
  expect(other.raw).toContain("\x1b[0m");
  expect(terminal.raw).not.toContain("\x1b[0m");
  other.type("\x03");
  expect(await other.exited).toBe(0);
  const devices = await stack.phone.call("devices.list", {});
  await stack.phone.call("devices.revoke", { id: devices.find(({ name }) => name === "terminal").id });
  expect(await terminal.exited).toBe(1);
  expect(terminal.screen()).toContain("revoked");
});

async function raise() {
  const target = stack.target();
  const conversation = await stack.begin("chat", shell(target.command));
  return { target, conversation, ask: await stack.ask(target.command) };
}

function prompts({ id }) {
  return terminal.shows(new RegExp(`\\n${id}( \\(.*\\))?>$`));
}

async function type(ask, keys) {
  await prompts(ask);
  terminal.type(keys);
}

async function stateOf({ id }) {
  return (await stack.phone.call("asks.get", { id })).state;
}
