// `shonin hook`, fed with what the real agents sent.
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readAddress } from "../../src/home/address.js";
import { updateSettings } from "../../src/home/settings.js";
import { TestBridge } from "../support/bridge.js";
import { spawnCli } from "../support/cli.js";
import { removeFolder, scratchFolder, until } from "../support/scratch.js";
import { closedAsk, fixture } from "./support.js";

const FIXTURES = join(import.meta.dirname, "../fixtures");
const BASH = fixture("claude-code/hook-interactive-bash");
const decision = (made) => ({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision: made } });

const bridge = new TestBridge();
const project = scratchFolder();
let phone;

function hook(payload, { agent = "claude", flags = [], home = bridge.home, env = {} }: any = {}) {
  const input = typeof payload === "string" || Buffer.isBuffer(payload) ? payload : JSON.stringify(payload);
  const { child, output, exited } = spawnCli(home, ["hook", agent, ...flags], { input, env });
  const result = exited.then((code) => ({ code, output: JSON.parse(output.stdout) }));
  return { child, result };
}

/** Starts a hook, and waits for its card. */
async function asking(payload, options = {}) {
  const known = new Set(phone.asks.map(({ id }) => id));
  const started = hook(payload, options);
  return { ...started, ask: await until(() => phone.asks.find(({ id }) => !known.has(id))) };
}

const NO_DECISION = { code: 0, output: {} };

beforeAll(async () => {
  await bridge.serve();
  phone = await bridge.device();
});

afterAll(async () => {
  await bridge.close();
  removeFolder(project);
});

test("each recorded request is shown whole, and its allow carries no suggestion", async () => {
  const names = ["claude-code", "codex"].flatMap((folder) =>
    readdirSync(join(FIXTURES, folder))
      .filter((name) => name.startsWith("hook-"))
      .map((name) => `${folder}/${name.replace(".json", "")}`),
  );
  expect(names).toHaveLength(12);
  for (const name of names) {
    const payload = fixture(name);
    const { ask, result } = await asking(payload, { agent: name.startsWith("codex") ? "codex" : "claude" });
    expect(ask).toMatchObject({ choices: ["once", "session", "deny"], via: ["hook"], canHandBack: true });
    for (const line of Object.values(payload.tool_input).flatMap((value) => String(value).split("\n"))) {
      expect(ask.shown, name).toContain(line);
    }
    await phone.decide(ask, { choice: "once" });
    expect(await result).toEqual({ code: 0, output: decision({ behavior: "allow" }) });
  }
});

test("a Codex command that is not found in the transcript may leave the sandbox, and is offered no grant", async () => {
  const { ask, result } = await asking(fixture("codex/hook-exec-bash-sandboxed"), { agent: "codex" });
  expect(ask).toMatchObject({ offered: ["once", "deny"], shown: expect.stringContaining("may run outside") });
  expect(ask.reach).toEqual({});
  await phone.decide(ask, { choice: "deny" });
  await result;
});

describe("no decision", () => {
  test("for silence, which the bridge declares", async () => {
    expect(await hook(BASH, { flags: ["--wait", "1"] }).result).toEqual(NO_DECISION);
    const { asks } = await phone.call("log.list", {});
    expect(asks.at(-1)).toMatchObject({ state: "handed_back", cause: "timeout", by: null });
  });

  test("for input that cannot be read, and for wrong usage", async () => {
    const withInput = (tool_input, tool_name = "Bash") => ({ ...BASH, tool_name, tool_input });
    const inputs = [
      ...["", "{", "null", Buffer.from([0x22, 0xff, 0x22]), `${"[".repeat(1e6)}${"]".repeat(1e6)}`],
      ...[withInput("rm"), withInput({ command: "x".repeat(17 * 2 ** 20) })],
      ...[withInput({ questions: [{}] }, "AskUserQuestion"), withInput({}, "ExitPlanMode")],
      { ...BASH, hook_event_name: "PreToolUse" },
    ];
    const usages = [
      { agent: "gemini" },
      { flags: ["--wait"] },
      { flags: ["--nope"] },
      { flags: ["--url", "x"] },
    ];
    const runs = [...inputs.map((input) => hook(input)), ...usages.map((usage) => hook(BASH, usage))];
    for (const { result } of runs) expect(await result).toEqual(NO_DECISION);
    expect(phone.asks).toEqual([]);
  });

  test("with no bridge, and with no device", async () => {
    const lonely = new TestBridge();
    try {
      expect(await hook(BASH, { home: lonely.home }).result).toEqual(NO_DECISION);
      expect(readAddress(lonely.home)).toBeNull();

      // Once an agent is connected, its hook starts the bridge.
      updateSettings(lonely.home, { agents: ["claude"], port: 0 });
      expect(await hook(BASH, { home: lonely.home }).result).toEqual(NO_DECISION);
      await until(() => lonely.url);
      expect(await hook(BASH, { home: lonely.home }).result).toEqual(NO_DECISION);
      const late = await lonely.device();
      const { asks } = await late.call("log.list", {});
      expect(asks.at(-1)).toMatchObject({ state: "handed_back", cause: "nobody_to_ask" });

      // And starts another if that one dies under it.
      const { result } = hook(BASH, { home: lonely.home });
      const ask = await until(() => late.asks[0]);
      await lonely.kill();
      await until(() => late.decide(ask, { choice: "once" }));
      expect((await result).output).toEqual(decision({ behavior: "allow" }));
    } finally {
      await lonely.close();
    }
  });

  test("for a hook that is killed, whose card closes", async () => {
    const { ask, child, result } = await asking(BASH);
    child.kill("SIGKILL");
    await result.catch(() => {});
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled", cause: "source_lost", by: null });
  });
});

describe("`session`", () => {
  const payload = { ...BASH, session_id: "granted" };

  async function isAsked(changes, agent = "claude") {
    const { ask, result } = await asking({ ...payload, ...changes }, { agent });
    await phone.decide(ask, { choice: "deny" });
    return (await result).output.hookSpecificOutput.decision.behavior === "deny";
  }

  test("is a grant that covers one call in one task, until it is revoked", async () => {
    const first = await asking(payload);
    await phone.decide(first.ask, { choice: "session" });
    expect((await first.result).output).toEqual(decision({ behavior: "allow" }));
    expect((await hook(payload).result).output).toEqual(decision({ behavior: "allow" }));
    const { grants } = await phone.call("grants.list", {});
    expect(grants).toMatchObject([{ scope: "session", heldBy: "bridge", uses: 1 }]);

    expect(await isAsked({ session_id: "another" })).toBe(true);
    expect(await isAsked({ agent_id: "subagent" })).toBe(true);
    expect(await isAsked({ cwd: "/elsewhere" })).toBe(true);
    expect(await isAsked({ tool_input: { ...payload.tool_input, dangerouslyDisableSandbox: true } })).toBe(
      true,
    );
    expect(await isAsked({}, "codex")).toBe(true);
    await phone.call("grants.revoke", { id: grants[0].id });
    expect(await isAsked({})).toBe(true);
  });

  test("is not offered for a call that touches Shōnin", async () => {
    symlinkSync(join(bridge.home, "new"), join(project, "innocent"));
    for (const [tool_name, tool_input] of [
      ["Bash", { command: "sho''nin pair" }],
      ["Write", { file_path: join(project, "innocent"), content: "" }],
    ]) {
      const { ask, result } = await asking({ ...BASH, tool_name, tool_input });
      expect(ask).toMatchObject({ offered: ["once", "deny"], reach: {} });
      expect(ask.card.warnings).toContain("touches_shonin");
      await phone.decide(ask, { choice: "deny" });
      await result;
    }
  });
});

describe("a finished tool", () => {
  const [, request, finished] = fixture("claude-code/hooks-after-terminal-yes");

  test("closes its own card, and no other", async () => {
    const sibling = await asking({ ...request, tool_input: { command: "ls" } });
    const own = await asking(request);
    expect(await hook(finished).result).toEqual(NO_DECISION);
    expect(await own.result).toEqual(NO_DECISION);
    expect(await closedAsk(phone, own.ask)).toMatchObject({ state: "allowed", by: { kind: "source" } });
    await phone.decide(sibling.ask, { choice: "deny" });
    await sibling.result;
  });

  test("is put down to the call that was allowed, not to a denied or a waiting twin", async () => {
    const denied = await asking(request);
    await phone.decide(denied.ask, { choice: "deny" });
    await denied.result;
    const allowed = await asking(request);
    await phone.decide(allowed.ask, { choice: "once" });
    await allowed.result;
    const twin = await asking(request);
    await hook(finished).result;
    expect((await closedAsk(phone, denied.ask)).ranAnyway).toBe(false);
    expect((await phone.decide(twin.ask, { choice: "deny" })).state).toBe("denied");
    await twin.result;
    await hook(finished).result;
    expect((await closedAsk(phone, twin.ask)).ranAnyway).toBe(true);
    expect((await bridge.cli("verify")).code).toBe(0);
  });
});

test("an allow is stale once a name leads to another file", async () => {
  const link = join(project, "link");
  for (const name of ["a", "b"]) mkdirSync(join(project, name));
  symlinkSync("a", link);
  const tool_input = { file_path: join(link, "new.txt"), content: "x" };
  const { ask, result } = await asking({ ...BASH, tool_name: "Write", tool_input });
  expect(ask.shown).toContain(join(project, "a/new.txt"));
  rmSync(link);
  symlinkSync("b", link);
  await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "stale_decision" });
  await phone.decide(ask, { choice: "hand_back" });
  expect(await result).toEqual(NO_DECISION);
});

test("a call that is too large to show can only be denied or handed back", async () => {
  const { ask, result } = await asking({ ...BASH, tool_input: { command: "x".repeat(3 * 2 ** 20) } });
  expect(ask).toMatchObject({ offered: ["deny"], canHandBack: true });
  await phone.decide(ask, { choice: "deny" });
  expect((await result).output).toMatchObject(decision({ behavior: "deny" }));
});

test("a hook on another host asks with its own credential", async () => {
  const home = join(project, "far");
  const tokenFile = join(project, "far.token");
  writeFileSync(
    tokenFile,
    (await bridge.host().call("credentials.issue", { role: "source", name: "far" })).token,
  );
  const flags = ["--url", bridge.url, "--token-file", tokenFile];
  const { ask, result } = await asking(BASH, { agent: "codex", home, flags });
  expect(ask.source.name).toBe("Codex on far");
  await phone.decide(ask, { choice: "once" });
  expect((await result).output).toEqual(decision({ behavior: "allow" }));
  expect(existsSync(home)).toBe(false);
});

test("a supervisor's own ask says so", async () => {
  const { ask, result } = await asking(BASH, { env: { SHONIN_SUPERVISOR: "1" } });
  expect(ask.via).toEqual(["hook", "supervisor"]);
  await phone.decide(ask, { choice: "deny" });
  await result;
});
