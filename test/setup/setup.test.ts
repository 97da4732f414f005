import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { cliPath, packageRoot, packageVersion } from "../../src/home/paths.js";
import { readSettings } from "../../src/home/settings.js";
import { findHermesHome, readConfig } from "../../src/setup/hermes-home.js";
import { applyPlan } from "../../src/setup/plan.js";
import { SettingsFile } from "../../src/setup/settings-file.js";
import { applySetup, planSetup } from "../../src/setup/setup.js";
import { planUndo } from "../../src/setup/uninstall.js";
import { cli, scratchFolders, snapshot } from "./support.js";

const scratch = scratchFolders();
const CONFIG = "# mine\r\napprovals:\r\n  timeout: 60 # a minute\r\nplugins:\r\n  disabled: [shonin]\r\n";

test("setup shows its plan, needs consent, changes nothing twice, and uninstall gives every byte back", async () => {
  const { hermesHome, shoninHome, shonin, config, env } = given(CONFIG, "export OPENAI_API_KEY='sk-mine'");
  const before = snapshot(hermesHome);

  const refused = await shonin("setup");
  expect(refused.code).toBe(2);
  expect(refused.stderr).toContain("~ approvals.timeout: 60 → 600");
  expect((await shonin("setup", "--dry-run")).stdout).toContain("+ API_SERVER_KEY: (secret)");
  expect(snapshot(hermesHome)).toEqual(before);

  const done = await shonin(
    "setup",
    "--yes",
    "--port",
    "7500",
    "--gate",
    "write_file, patch",
    "--answer-everywhere",
  );
  expect(done.code).toBe(0);
  expect(done.stderr).toContain("approves whichever ask is next");
  expect(config()).toEqual({
    approvals: { timeout: 600 },
    plugins: { enabled: ["shonin"], disabled: [] },
    platforms: {
      shonin: {
        enabled: true,
        extra: {
          home: shoninHome,
          command: [process.execPath, cliPath],
          gate: ["write_file", "patch"],
          answer_everywhere: true,
          answer_where_safe: true,
          ask_unattended: true,
          send_sessions: true,
        },
      },
    },
  });
  expect(env()).toMatchObject({
    API_SERVER_ENABLED: "true",
    API_SERVER_KEY: expect.stringMatching(/^\w{64}$/),
  });
  expect(readSettings(shoninHome)).toEqual({ port: 7500 });
  const ours = JSON.stringify([snapshot(shoninHome), done]);
  for (const secret of ["sk-mine", env().API_SERVER_KEY]) expect(ours).not.toContain(secret);

  const after = [snapshot(hermesHome), snapshot(shoninHome)];
  expect(JSON.parse((await shonin("setup", "--json")).stdout)).toEqual({ changed: false, changes: [] });
  expect([snapshot(hermesHome), snapshot(shoninHome)]).toEqual(after);

  await shonin("setup", "--yes", "--no-gate", "--no-answer-everywhere");
  expect(config().platforms.shonin.extra).toMatchObject({ gate: [], answer_everywhere: false });

  writeFileSync(join(shoninHome, "shonin.db"), "the log");
  const elsewhere = await cli({ HERMES_HOME: hermesHome, SHONIN_HOME: scratch() })("uninstall", "--yes");
  expect(elsewhere.stdout).toContain("Set SHONIN_HOME as it was");
  expect((await shonin("uninstall")).code).toBe(2);
  expect((await shonin("uninstall", "--yes")).code).toBe(0);
  expect(snapshot(hermesHome)).toEqual(before);
  expect(readFileSync(join(shoninHome, "shonin.db"), "utf8")).toBe("the log");
  expect((await shonin("uninstall")).stdout).toContain("Nothing to take back");
});

test("setup lists asking about unattended calls among its changes, and remembers each choice", async () => {
  const { shonin, config } = given("platforms:\n  shonin:\n    extra: {answer_everywhere: false}\n");
  expect((await shonin("setup", "--dry-run")).stdout).toMatch(
    /ask_unattended: true\n +Webhooks, cron jobs.*--no-ask-unattended/,
  );
  const after = async (...flags) => {
    await shonin("setup", "--yes", ...flags);
    const { ask_unattended, answer_where_safe, answer_everywhere } = config().platforms.shonin.extra;
    return [ask_unattended, answer_where_safe, answer_everywhere];
  };
  expect(await after()).toEqual([true, true, false]);
  expect(await after("--no-ask-unattended", "--no-answer-everywhere")).toEqual([false, false, false]);
  expect(await after()).toEqual([false, false, false]);
  expect(await after("--ask-unattended", "--answer-everywhere")).toEqual([true, true, true]);
  expect(await after("--answer-where-safe")).toEqual([true, true, false]);
  expect((await shonin("setup", "--answer-where-safe", "--answer-everywhere")).code).toBe(2);
});

test("setup says that prompts, replies and output will be sent, and remembers --asks-only", async () => {
  const { shonin, config } = given("model: x\n");
  expect((await shonin("setup", "--dry-run")).stdout).toMatch(/The prompts, replies.*output.*--asks-only/);
  const sends: boolean[] = [];
  for (const flags of [["--asks-only"], [], ["--no-asks-only"]]) {
    await shonin("setup", "--yes", ...flags);
    sends.push(config().platforms.shonin.extra.send_sessions);
  }
  expect(sends).toEqual([false, false, true]);
});

test("setup warns of a backend whose commands never ask", async () => {
  const { shonin } = given("terminal:\n  backend: docker\n");
  expect((await shonin("setup", "--yes")).stderr).toContain("in the docker backend, and asks nothing");
});

test("an empty Hermes home is empty again afterwards", async () => {
  const { hermesHome, shoninHome, setUp } = given();
  await setUp();
  expect(existsSync(join(hermesHome, "plugins/shonin/__init__.py"))).toBe(true);
  applyPlan(planUndo(shoninHome, () => true));
  expect(snapshot(hermesHome)).toEqual({});
});

test("a longer timeout is never lowered, and --keep-timeout is remembered", async () => {
  const long = given("approvals:\n  timeout: 3600\n");
  await long.setUp();
  expect(long.config().approvals.timeout).toBe(3600);

  const { setUp, config } = given(CONFIG);
  await setUp({ keepTimeout: true });
  await setUp({ gate: ["patch"] });
  expect(config().approvals.timeout).toBe(60);
  await setUp({ keepTimeout: false });
  expect(config().approvals.timeout).toBe(600);
});

test.each([
  ["", "API_SERVER_ENABLED=true\nAPI_SERVER_KEY=theirs\nAPI_SERVER_HOST=0.0.0.0\n"],
  ["platforms:\n  api_server: {enabled: true, extra: {key: theirs}}\n", "A=1\n"],
])("an API server that is on is left alone: %j %j", async (config, env) => {
  const { hermesHome, setUp } = given(config, env);
  await setUp();
  expect(readFileSync(join(hermesHome, ".env"), "utf8")).toBe(env);
});

test("an API server that was off comes up on loopback, whatever host was left in the file", async () => {
  const { setUp, env } = given("", 'API_SERVER_ENABLED=false\nAPI_SERVER_KEY=""\nAPI_SERVER_HOST=0.0.0.0\n');
  await setUp();
  expect(env()).toMatchObject({ API_SERVER_ENABLED: "true", API_SERVER_HOST: "127.0.0.1" });
  expect(env().API_SERVER_KEY).toHaveLength(64);
});

test("one broken file stops every change", async () => {
  const { hermesHome, shoninHome, shonin } = given(CONFIG, 'A=1\nB="open\n');
  const before = snapshot(hermesHome);
  const { code, stderr } = await shonin("setup", "--yes", "--port", "1");
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${join(hermesHome, ".env")}, line 2`)]);
  expect([snapshot(hermesHome), snapshot(shoninHome)]).toEqual([before, {}]);
});

test("profiles are set up and taken back one by one, each with its own API port", async () => {
  const { hermesHome, shonin } = given(CONFIG);
  const [work, play] = ["work", "play"].map((name) => join(hermesHome, "profiles", name));
  for (const folder of [work, play]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(hermesHome, "active_profile"), "play\n");
  expect(findHermesHome(undefined, { HERMES_HOME: work })).toBe(work);
  expect(findHermesHome("default", { HERMES_HOME: work })).toBe(hermesHome);

  expect((await shonin("setup", "--yes")).stdout).toContain("hermes -p play gateway restart");
  await shonin("setup", "--yes", "--profile", "work");
  const [one, other] = [work, play].map((home) =>
    new SettingsFile(join(home, ".env"), "env").get("API_SERVER_PORT"),
  );
  expect(new Set([one, other, "8642", undefined]).size).toBe(4);
  expect(existsSync(join(hermesHome, "plugins"))).toBe(false);

  expect((await shonin("uninstall", "--yes", "--profile", "work")).stdout).toContain("Still set up: play");
  expect(snapshot(work)).toEqual({});
  expect(readConfig(play).get("plugins", "enabled")).toEqual(["shonin"]);
  expect((await shonin("setup", "--yes", "--profile", "absent")).stderr).toContain('no profile "absent"');
});

test("a profile that shares a gateway gets no API server, which would make Hermes drop it", async () => {
  const { hermesHome, shoninHome } = given("gateway:\n  multiplex_profiles: true\n");
  const profile = join(hermesHome, "profiles/work");
  mkdirSync(profile, { recursive: true });
  await applySetup({ hermesHome: profile, shoninHome });
  expect(existsSync(join(profile, ".env"))).toBe(false);
});

test("a remote bridge replaces the command, and can be switched off again", async () => {
  const { setUp, config } = given();
  const tokenFile = join(scratch(), "token");
  writeFileSync(tokenFile, "t\n");
  await setUp();
  await setUp({ bridgeUrl: "https://bridge.example", tokenFile });
  await setUp({ gate: ["patch"] });
  expect(config().platforms.shonin.extra).toEqual({
    url: "https://bridge.example",
    token_file: tokenFile,
    gate: ["patch"],
    answer_everywhere: false,
    answer_where_safe: true,
    ask_unattended: true,
    send_sessions: true,
  });
  await setUp({ bridgeUrl: false });
  expect(Object.keys(config().platforms.shonin.extra)).toEqual([
    "home",
    "command",
    "gate",
    "answer_everywhere",
    "answer_where_safe",
    "ask_unattended",
    "send_sessions",
  ]);
});

test.each([
  [{ bridgeUrl: "https://bridge.example" }, "needs --token-file"],
  [{ bridgeUrl: "https://bridge.example", tokenFile: "absent" }, "missing or empty"],
  [{ apiUrl: "https://hermes.example" }, "go with --bridge-url"],
  [{ tlsCert: "cert.pem" }, "go together"],
  [{ tlsCert: cliPath, tlsKey: cliPath }, "Cannot use"],
  [{ hermesHome: "absent" }, "There is no Hermes"],
])("%j is refused", async (options, message) => {
  const { hermesHome, shoninHome } = given();
  await expect(planSetup({ hermesHome, shoninHome, ...options })).rejects.toThrow(message);
});

test("the plugin carries the package's version", () => {
  expect(parse(readFileSync(join(packageRoot, "plugin/plugin.yaml"), "utf8")).version).toBe(packageVersion());
});

function given(config?, env?) {
  const [hermesHome, shoninHome] = [scratch(), scratch()];
  if (config !== undefined) writeFileSync(join(hermesHome, "config.yaml"), config);
  if (env !== undefined) writeFileSync(join(hermesHome, ".env"), env);
  return {
    hermesHome,
    shoninHome,
    shonin: cli({ HERMES_HOME: hermesHome, SHONIN_HOME: shoninHome }),
    setUp: (options = {}) => applySetup({ hermesHome, shoninHome, ...options }),
    config: (): any => readConfig(hermesHome).data,
    env: (): any => new SettingsFile(join(hermesHome, ".env"), "env").data,
  };
}
