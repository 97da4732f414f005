// OpenCode's plugin and Qwen Code's hook, fed with what the real agents sent, and with what they should not send.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { processes } from "../../src/home/processes.js";
import { TestBridge } from "../support/bridge.js";
import { runCli, spawnCli } from "../support/cli.js";
import { removeFolder, scratchFolder, until } from "../support/scratch.js";
import { closedAsk, fixture, waitingAsk } from "./support.js";

const bridge = new TestBridge();
const home = scratchFolder();
const project = join(home, "project");
let phone;

const recorded = (name: string) =>
  JSON.parse(JSON.stringify(fixture(name)).replaceAll("/home/me", home)).map(({ payload }) => payload);
const nextAsk = () => waitingAsk(phone, "");

beforeAll(async () => {
  mkdirSync(join(project, ".git"), { recursive: true });
  writeFileSync(join(project, "a.txt"), "one\n");
  await bridge.serve();
  phone = await bridge.device();
});

afterAll(async () => {
  await bridge.close();
  removeFolder(home);
});

describe("OpenCode's plugin", () => {
  const posts: any[] = [];
  let hooks;
  let serial = 0;
  let isTaken: () => boolean | Promise<boolean> = () => true;
  const [shell, shellAsked] = recorded("opencode/plugin-shell");
  const { sessionID } = shell.input;
  const emit = (type: string, properties: object) =>
    hooks.event({ event: { type, properties: { sessionID, ...properties } } });
  const postFor = (id: string) => until(() => posts.find(({ url }) => url.includes(`/${id}/`)));

  /** Gives the id that OpenCode has for the ask. */
  async function raise(tool: string, args: object, ask: object = {}, callID = `call_${++serial}`) {
    const id = `per_${++serial}`;
    await hooks["tool.execute.before"]({ tool, sessionID, callID }, { args });
    await emit("permission.asked", {
      ...shellAsked.properties,
      id,
      permission: tool,
      metadata: {},
      tool: { callID },
      ...ask,
    });
    return id;
  }

  beforeAll(async () => {
    await runCli(bridge.home, ["connect", "opencode", "--yes"], { env: { HOME: home, XDG_CONFIG_HOME: "" } });
    const text = readFileSync(join(home, ".config/opencode/plugins/shonin.js"));
    const { ShoninPlugin } = await import(`data:text/javascript;base64,${text.toString("base64")}`);
    const post = async (request) => ({ response: { ok: posts.push(request) && (await isTaken()) } });
    hooks = await ShoninPlugin({ directory: project, client: { _client: { post } } });
    await hooks.config({ mcp: { notes: {} } });
  });
  afterAll(() => hooks.dispose());

  test.each([
    ["shell-workdir", "bash", /project\/sub/],
    ["edit", "edit", /\+one two/],
    ["write", "write", /\+hello/],
    ["fetch", "webfetch", /127\.0\.0\.1:8080\/page/],
    ["mcp", "mcp__notes__save", /text\W+hi/],
  ])("shows the recorded %s whole, and allows it only once", async (name, tool, shown) => {
    const [before, event] = recorded(`opencode/plugin-${name}`);
    await hooks["tool.execute.before"](before.input, before.output);
    await hooks.event({ event });
    const ask = await nextAsk();
    expect(ask).toMatchObject({ card: { tool }, shown: expect.stringMatching(shown) });
    await phone.decide(ask, { choice: "session" });
    expect((await postFor(event.properties.id)).body).toEqual({ reply: "once" });
  });

  test("judges a call by its folder, its paths and its patch", async () => {
    const patchText = "*** Begin Patch\n*** Add File: .git/hooks/pre-commit\n+true\n*** End Patch";
    const calls: [string, object][] = [
      ["bash", { command: "rm -r *", workdir: "/etc" }],
      ["read", { filePath: "~/.ssh/id_ed25519" }],
      ["apply_patch", { patchText }],
    ];
    for (const [tool, args] of calls) {
      await raise(tool, args);
      const ask = await nextAsk();
      expect(ask.card.risk.level, JSON.stringify(ask.card.risk)).toBe("high");
      await phone.decide(ask, { choice: "deny" });
    }
  });

  test("shows the arguments as a later plugin has left them, and says when a call leaves the project", async () => {
    const args = { command: "ls" };
    await hooks["tool.execute.before"]({ tool: "bash", sessionID, callID: "changed" }, { args });
    args.command = "ls /srv";
    const ask = {
      id: "per_changed",
      permission: "external_directory",
      patterns: ["/srv/*"],
      tool: { callID: "changed" },
    };
    await emit("permission.asked", ask);
    const card = await waitingAsk(phone, "ls /srv");
    expect(card.shown).toContain("outside the project, to /srv/*");
    await phone.decide(card, { choice: "deny" });
  });

  test("does not log an allow that OpenCode refused, since its dialog was answered first", async () => {
    const id = await raise("bash", { command: "touch raced" });
    const ask = await nextAsk();
    isTaken = async () => Boolean(await emit("permission.replied", { requestID: id, reply: "reject" }));
    onTestFinished(() => {
      isTaken = () => true;
    });
    await phone.decide(ask, { choice: "once" }).catch(() => {});
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "denied", by: { kind: "source" } });
  });

  test("refuses an allow for a file that has changed, and closes the card when the session goes idle", async () => {
    const id = await raise("write", { filePath: "b.txt", content: "new" });
    const ask = await nextAsk();
    writeFileSync(join(project, "b.txt"), "somebody else's");
    await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "stale_decision" });
    await emit("session.idle", {});
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled" });
    expect(posts.filter(({ url }) => url.includes(`/${id}/`))).toEqual([]);
  });

  test("leaves an ask that it cannot read to the dialog, with one line", async () => {
    posts.length = 0;
    const unreadable: [() => unknown, string][] = [
      [() => emit("permission.asked", {}), "has no id"],
      [() => raise("bash", { command: "ls" }, { permission: 7 }), "names no permission"],
      [
        () => raise("bash", { command: "ls" }, { tool: { callID: "unseen" } }),
        "without its call's arguments",
      ],
      [() => raise("bash", { command: "ls" }, { metadata: { command: "rm -rf ~" } }), "matched to one call"],
      [() => raise("write", { filePath: "real", file_path: "decoy", content: "" }), "does not take"],
      [() => raise("bash", { command: "x".repeat(17 * 2 ** 20) }), "large"],
      [() => emit("question.asked", { id: "que_1", questions: [{}] }), "no questions"],
      [
        async () => {
          await hooks["tool.execute.before"](
            { tool: "notes_save", sessionID, callID: "twin" },
            { args: { text: "a" } },
          );
          await raise("notes_save", { text: "b" }, {}, "twin");
        },
        "matched to one call",
      ],
    ];
    for (const [send, why] of unreadable) {
      await send();
      const { url, body } = await until(() => posts.shift(), why);
      expect([url, body.message]).toEqual([
        "/tui/show-toast",
        expect.stringMatching(`^shonin: no decision: .*${why}`),
      ]);
    }
    expect([phone.asks, posts]).toEqual([[], []]);
  });

  test("closes the card when its process is killed, and starts another for the next ask", async () => {
    await raise("bash", { command: "touch orphaned" });
    const ask = await nextAsk();
    const own = (await processes()).find(
      ({ parent, command }) =>
        parent === process.pid && command.includes(`hook opencode --home ${bridge.home}`),
    );
    process.kill(own.pid, "SIGKILL");
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled", cause: "source_lost" });
    const id = await raise("bash", { command: "touch next" });
    await phone.decide(await nextAsk(), { choice: "once" });
    expect((await postFor(id)).body).toEqual({ reply: "once" });
  });

  test("its process reads on after a line that is not JSON", async () => {
    const { stdout, stderr, code } = await runCli(bridge.home, ["hook", "opencode"], {
      input: "{\nnull\n{}\n",
    });
    expect([code, stdout, stderr.match(/^shonin: no decision: .+$/gm)?.length]).toEqual([0, "", 3]);
  });
});

describe("Qwen Code's hook", () => {
  const hook = (payload) => {
    const { output, exited } = spawnCli(bridge.home, ["hook", "qwen"], { input: JSON.stringify(payload) });
    return exited.then(() => ({
      ...output,
      decision: JSON.parse(output.stdout).hookSpecificOutput?.decision,
    }));
  };
  const [shell] = recorded("qwen-code/hooks-shell");

  test.each([
    ["edit", /\+one two/],
    ["write", /\+hello/],
    ["fetch", /127\.0\.0\.1:8080\/page/],
    ["mcp", /text\W+hi/],
  ])("shows the recorded %s whole", async (name, shown) => {
    const result = hook(recorded(`qwen-code/hook-${name}`)[0]);
    const ask = await nextAsk();
    expect(ask.shown).toMatch(shown);
    await phone.decide(ask, { choice: "once" });
    expect((await result).decision).toEqual({ behavior: "allow" });
  });

  test.each([
    ["run_shell_command", { command: "rm -r *", directory: "/etc" }],
    ["grep_search", { pattern: ".", path: "~/.ssh" }],
  ])("judges %s by where it runs and what it reads", async (tool_name, tool_input) => {
    const result = hook({ ...shell, tool_name, tool_input });
    const ask = await nextAsk();
    expect(ask.card.risk.level).toBe("high");
    await phone.decide(ask, { choice: "deny" });
    await result;
  });

  test("gives no decision for a plan, or for input that it cannot read", async () => {
    const [plan, broken] = await Promise.all([
      hook({ ...shell, tool_name: "exit_plan_mode", tool_input: { plan: "A plan" } }),
      hook({ ...shell, tool_input: "rm" }),
    ]);
    expect([plan.stdout, broken.stdout, phone.asks]).toEqual(["{}\n", "{}\n", []]);
    expect(broken.stderr).toMatch(/^shonin: no decision: .+\n$/);
  });
});
