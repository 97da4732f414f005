// One set of rules, on the real Claude Code and Codex.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { ScratchAgent } from "../support/agents.js";
import { TestBridge } from "../support/bridge.js";
import { connectedAgent, target, waitingAsk } from "./support.js";

const bridge = new TestBridge();
let phone;
let claude: ScratchAgent;
let codex: ScratchAgent;
const add = (...rules) => phone.changeRules({ op: "add", rules });

beforeAll(async () => {
  await bridge.serve();
  phone = await bridge.device();
  [claude, codex] = await Promise.all([
    connectedAgent("claude", bridge.home),
    connectedAgent("codex", bridge.home),
  ]);
  for (const { project } of [claude, codex]) execFileSync("git", ["init", "-q", project]);
  await add(
    { action: "allow", starter: true },
    { action: "deny", command: "rm -r", reason: "Move it to the attic." },
  );
});

afterAll(async () => {
  await Promise.all([claude?.close(), codex?.close()]);
  await bridge.close();
});

test("Claude Code edits and tests unasked, and asks before it writes through a link or to a hook", async () => {
  const inProject = (name) => join(claude.project, name);
  const outside = join(claude.home, "elsewhere");
  mkdirSync(outside);
  symlinkSync(outside, inProject("linked"));
  writeFileSync(inProject("package.json"), JSON.stringify({ scripts: { test: "cp notes.txt tested" } }));
  const doomed = target(claude);
  const prompt = claude.model.script(
    ["Write", { file_path: inProject("notes.txt"), content: "one\n" }],
    claude.shell("npm test 2>&1 | tail -5"),
    claude.shell(`X=1 timeout 9 /bin/rm -fr ${doomed.path}`),
    claude.shell("cp notes.txt linked/copy"),
    ["Write", { file_path: inProject(".git/hooks/pre-commit"), content: "true\n" }],
  );
  const run = claude.run(prompt);
  const linked = await waitingAsk(phone, "linked/copy");
  expect(linked.whyAsked.en).toContain("outside the repo");
  await phone.decide(linked, { choice: "deny" });
  const hook = await waitingAsk(phone, "pre-commit");
  expect([hook.card.risk.level, hook.suggestedRules]).toEqual(["high", []]);
  await phone.decide(hook, { choice: "deny" });
  await run;
  expect(readFileSync(inProject("tested"), "utf8")).toBe("one\n");
  expect([doomed.path, join(outside, "copy"), inProject(".git/hooks/pre-commit")].map(existsSync)).toEqual([
    true,
    false,
    false,
  ]);
  expect(claude.model.results(prompt)[2]).toContain("Move it to the attic.");
});

test("Codex leaves its sandbox unasked only by a rule that says so, and the same deny rule holds for it", async () => {
  const doomed = target(codex);
  const prompt = codex.model.script(codex.shell("touch first"), codex.shell("touch second"), doomed.call);
  const run = codex.run(prompt);
  const ask = await waitingAsk(phone, "touch first");
  expect(ask.whyAsked.en).toContain("sandbox");
  expect(ask.suggestedRules[0].rules).toMatchObject([
    { command: "touch", agent: "codex", outsideSandbox: true },
  ]);
  await add(...ask.suggestedRules[0].rules);
  await phone.decide(ask, { choice: "deny" });
  await run;
  expect(["first", "second"].map((name) => existsSync(join(codex.project, name)))).toEqual([false, true]);
  expect([doomed.exists(), codex.model.results(prompt)[2]]).toEqual([
    true,
    expect.stringContaining("Move it to the attic."),
  ]);
});
