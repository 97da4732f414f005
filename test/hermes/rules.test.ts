// The one set of rules, on the real Hermes.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { script } from "../../src/cli/demo/scripted-model.js";
import { resultOf } from "../support/hermes.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { AUTOMATIC, automaticConfig } from "./sources.js";

let stack: Stack;
const work = scratchFolder();
const repo = join(work, "shop");
const add = (...rules) => stack.phone.changeRules({ op: "add", rules });
const run = (command): any => ["terminal", { command }];

/** A folder that a build would make again, so that deleting it is low risk. Hermes asks about it all the same. */
function output(name) {
  const path = join(repo, name, "dist");
  mkdirSync(path, { recursive: true });
  return { command: `rm -rf ${name}/dist`, exists: () => existsSync(path) };
}

beforeAll(async () => {
  execFileSync("git", ["init", "-q", repo]);
  const config = { ...(await automaticConfig()), terminal: { cwd: repo } };
  stack = await Stack.start({ setup: { gate: ["write_file"] }, config });
  await stack.bridge.login();
});
afterEach(async () => {
  for (const { id } of (await stack.phone.call("rules.list", {})).rules)
    await stack.phone.changeRules({ op: "remove", id });
});
afterAll(async () => {
  await stack?.close();
  removeFolder(work);
});

test.each(["chat", "run"] as const)(
  "in a %s, a rule allows, a link that leads away asks, and a denial gives its reason",
  async (path) => {
    const [allowed, denied, away] = [output(`${path}-a`), output(`${path}-keep`), join(work, `${path}-away`)];
    mkdirSync(join(away, "dist"), { recursive: true });
    symlinkSync(away, join(repo, `${path}-link`));
    await add(
      { action: "allow", command: "rm -rf", folder: repo },
      { action: "deny", path: "*-keep", reason: "The release needs it." },
    );
    const conversation = await stack.begin(
      path,
      script(run(allowed.command), run(denied.command), run(`rm -rf ${path}-link/dist`)),
    );
    await stack.phone.decide(await stack.ask(`${path}-link`), { choice: "deny" });
    await stack.finished(conversation);
    expect([allowed.exists(), denied.exists(), existsSync(join(away, "dist"))]).toEqual([false, true, true]);
    expect(await stack.logged(allowed.command)).toMatchObject({ state: "allowed", by: { kind: "rule" } });
    expect(await resultOf(stack.gateway, denied.command)).toContain("The release needs it.");
  },
);

test("a gated tool and an unattended turn each ask, until a rule names them", async () => {
  const [first, second] = [output("first"), output("second")];
  const write = (name): any => ["write_file", { path: join(repo, name), content: "x" }];
  await add({ action: "allow", starter: true }, { action: "allow", command: "rm -rf", folder: repo });
  async function denyButSaveRule(text, why) {
    const ask = await stack.ask(text);
    expect(ask.whyAsked?.en).toContain(why);
    await add(...(ask.suggestedRules?.[0].rules ?? []));
    await stack.phone.decide(ask, { choice: "deny" });
  }
  const conversation = await stack.begin("chat", script(write("one.txt"), write("two.txt")));
  await denyButSaveRule("one.txt", "gated tool");
  await stack.finished(conversation);
  expect(["one.txt", "two.txt"].map((name) => existsSync(join(repo, name)))).toEqual([false, true]);

  await AUTOMATIC.webhook(
    stack.gateway,
    script(run(first.command), run(first.command.replace("first", "second"))),
  );
  await denyButSaveRule(first.command, "unattended");
  await stack.phone.decide(await stack.ask(second.command), { choice: "deny" });
  await AUTOMATIC.webhook(stack.gateway, script(run(first.command)));
  await expect.poll(first.exists).toBe(false);
});

test("a pause makes a rule's calls ask, and lists the grant that Hermes holds itself", async () => {
  const target = output("paused");
  await add({ action: "allow", command: "rm -rf", folder: repo });
  await stack.bridge.cli("pause");
  const conversation = await stack.begin("chat", script(run(target.command)));
  const ask = await stack.ask(target.command);
  expect([ask.whyAsked?.en, target.exists()]).toEqual([expect.stringContaining("paused"), true]);
  await stack.phone.decide(ask, { choice: "session" });
  await stack.finished(conversation);
  expect((await stack.bridge.cli("pause")).stdout).toContain("recursive delete");
  expect((await stack.bridge.cli("resume", "--yes")).code).toBe(0);
});
