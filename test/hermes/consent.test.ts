// What the card shows, against what the real gateway then runs.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { HttpClient, readShown } from "../../src/client/index.js";
import { hasScanner, standInScanner } from "../support/scanner.js";
import { Stack } from "../support/stack.js";

let stack: Stack;
const inWorkspace = (name) => join(stack.gateway.workspace, name);
const field = (ask, role) => readShown(ask.shown).find((each) => each.role === role)?.value;

beforeAll(async () => {
  stack = await Stack.start({
    setup: { gate: ["write_file", "patch"] },
    prepare: standInScanner,
  });
  await stack.bridge.login();
});
afterAll(() => stack?.close());

async function raise(message, path: "chat" | "run" = "run") {
  const conversation = await stack.begin(path, message);
  const ask = await stack.ask(conversation);
  const settle = async (choice) => {
    await stack.phone.decide(ask, { choice });
    return stack.finished(conversation);
  };
  return { ask, conversation, settle };
}

describe("a shell command", () => {
  test("shows the substitution that Hermes's redaction hides, and that it then runs", async () => {
    const [target, marker] = [stack.target(), inWorkspace("substituted")];
    const command = `API_TOKEN=$(touch\${IFS}${marker}); ${target.command}`;
    const { ask, settle } = await raise(shell(command));
    expect(ask.shown).toContain(command);
    expect(ask.card.commands.join("\n")).toContain("touch");
    await settle("once");
    expect([existsSync(marker), target.exists()]).toEqual([true, false]);
  });

  test("has its secret masked on the card, in the reply, in the log and in every file of the bridge", async () => {
    const [target, copy, secret] = [stack.target(), inWorkspace("seen"), "Zq81mKx0Tt47bNw93LdA5yUe"];
    const heard: string[] = [];
    for (const event of ["ask", "closed", "activity"] as const)
      stack.phone.on(event, (data) => heard.push(JSON.stringify(data)));
    const { ask, settle } = await raise(
      shell(`API_TOKEN=${secret} printenv API_TOKEN | tee ${copy}; ${target.command}`),
      "chat",
    );
    expect(ask.card.warnings).toContain("masked");
    expect(ask.shown).toContain(target.command);
    expect(await settle("once")).toContain("RESULT");
    expect(readFileSync(copy, "utf8")).toBe(`${secret}\n`);
    const files = readdirSync(stack.bridge.home, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => readFileSync(join(stack.bridge.home, name), "latin1"));
    expect(files.join()).toContain(target.path);
    expect([...heard, ...files].filter((text) => text.includes(secret))).toEqual([]);
  });

  test("shows hidden characters as escapes, on the device and in the terminal", async () => {
    const { command } = stack.target();
    const { ask, settle } = await raise(shell(`${command} # a\u200b b\u202e c\u001b[2K`));
    const { stdout } = await stack.bridge.cli("asks");
    for (const text of [ask.shown, stdout])
      expect(text.toLowerCase()).toContain("a\\u{200b} b\\u{202e} c\\u{1b}[2k");
    await settle("deny");
    const outputs = [JSON.stringify(ask), stdout, (await stack.bridge.cli("log")).stdout];
    for (const hidden of ["\u200b", "\u202e", "\u001b"]) expect(outputs.join()).not.toContain(hidden);
  });

  test.each([
    ["a workdir", (folder, command) => [["terminal", { command, workdir: folder }]]],
    [
      "an earlier cd",
      (folder, command) => [
        ["terminal", { command: `cd ${folder}` }],
        ["terminal", { command }],
      ],
    ],
  ])("names the folder that it runs in, after %s", async (_, steps) => {
    const folder = stack.target().path;
    mkdirSync(join(folder, "inner"));
    const { ask, settle } = await raise(script(...steps(folder, "rm -rf inner")));
    expect(field(ask, "folder")).toBe(folder);
    await settle("once");
    expect(readdirSync(folder)).toEqual([]);
  });

  test.each(hasScanner() ? (["chat", "run"] as const) : [])(
    "with a scanner finding has three choices in a %s",
    async (path) => {
      const marker = inWorkspace(`scanwarn-${path}`);
      const { ask, settle } = await raise(shell(`touch ${marker}`), path);
      expect(ask.choices).toEqual(["once", "session", "deny"]);
      expect(field(ask, "reason")).toContain("Stand-in finding");
      expect(ask.card.warnings).toContain("scanner_finding");
      await settle("session");
      expect(existsSync(marker)).toBe(true);
    },
  );

  test("needs its own digest to be allowed, an id to be decided, and no digest to be denied", async () => {
    const target = stack.target();
    const { ask, conversation } = await raise(shell(target.command));
    const http = new HttpClient(stack.bridge.url, await stack.bridge.newIdentity());
    for (const digest of [null, "0".repeat(64)]) {
      const wrong = http.decide({ id: ask.id, digest }, { choice: "once" });
      await expect(wrong).rejects.toMatchObject({ code: "stale_decision", status: 409 });
    }
    const nameless = http.decide({ id: undefined as never, digest: ask.digest }, { choice: "once" });
    await expect(nameless).rejects.toMatchObject({ code: "bad_request", status: 400 });
    await expect(http.decide(ask, { choice: "cancel" as never })).rejects.toMatchObject({ status: 400 });
    await http.decide({ id: ask.id, digest: null }, { choice: "deny" });
    await stack.finished(conversation);
    expect(target.exists()).toBe(true);
  });

  test("that Hermes refuses outright is logged with its cause, and is never live", async () => {
    const target = stack.target();
    const live: string[] = [];
    const stop = stack.phone.on("ask", ({ id }) => live.push(id));
    await stack.finished(await stack.begin("chat", shell(`${target.command} ${"x".repeat(130_000)}`)));
    const row = await stack.logged(target.command);
    stop();
    expect(row).toMatchObject({ state: "blocked", cause: "refused_outright", canRetry: false, choice: null });
    expect(field(row, "reason")).toContain("BLOCKED");
    expect(live).toEqual([]);
    await expect(stack.phone.decide(row, { choice: "retry" })).rejects.toMatchObject({ status: 409 });
    expect(target.exists()).toBe(true);
  });
});

describe("a gated write", () => {
  test("shows its real arguments and a diff against the file as it is", async () => {
    const path = inWorkspace("notes.txt");
    writeFileSync(path, "keep\nold\n");
    const { ask, settle } = await raise(
      // Later releases refuse to overwrite a file that the agent has not read.
      script(
        ["read_file", { path: "notes.txt" }],
        ["write_file", { path: "notes.txt", content: "keep\nnew\n" }],
      ),
      "chat",
    );
    expect(ask.card.tool).toBe("write_file");
    expect(field(ask, "diff")).toContain(" keep\n-old\n+new");
    expect(ask.reach.always?.en).toContain("every write_file call");
    await settle("once");
    expect(readFileSync(path, "utf8")).toBe("keep\nnew\n");
  });

  test.each([
    ["a replacement that matches loosely", (path) => ({ path, old_string: "b  =  2", new_string: "b = 3" })],
    [
      "a patch",
      (path) => ({
        mode: "patch",
        patch: `*** Begin Patch\n*** Update File: ${path}\n@@\n a = 1\n-b = 2\n+b = 3\n*** End Patch`,
      }),
    ],
  ])("shows what %s really does", async (name, argumentsFor) => {
    const path = inWorkspace(`${name.length}.txt`);
    writeFileSync(path, "a = 1\nb = 2\n");
    const { ask, settle } = await raise(script(["patch", argumentsFor(path)]));
    expect(field(ask, "diff")).toContain(" a = 1\n-b = 2\n+b = 3");
    await settle("once");
    expect(readFileSync(path, "utf8")).toBe("a = 1\nb = 3\n");
  });

  test.each([
    ["changed", (link) => writeFileSync(link, "edited meanwhile\n")],
    ["swapped for another", (link) => [unlinkSync(link), symlinkSync(`${link}.other`, link)]],
  ])("is refused as stale once the file is %s", async (name, disturb) => {
    const link = inWorkspace(`stale${name.length}`);
    for (const end of [".real", ".other"]) writeFileSync(link + end, "first\n");
    symlinkSync(`${link}.real`, link);
    const { ask, settle } = await raise(
      script(["read_file", { path: link }], ["write_file", { path: link, content: "agent\n" }]),
    );
    disturb(link);
    const refusal = { code: "stale_decision", status: 409, details: { ask: { state: "waiting" } } };
    await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject(refusal);
    await settle("deny");
    expect(readFileSync(link, "utf8")).not.toContain("agent");
  });

  test("that expired is not retried over a newer edit: it asks again, with today's diff", async () => {
    const path = inWorkspace("retried.txt");
    writeFileSync(path, "first\n");
    stack.configure(["approvals", "timeout"], 1);
    const conversation = await stack.begin(
      "chat",
      script(["patch", { path, old_string: "first", new_string: "agent" }]),
    );
    const expired = await stack.logged(path);
    await stack.finished(conversation);
    stack.configure(["approvals", "timeout"], 120);
    writeFileSync(path, "first\nedited meanwhile\n");
    await stack.phone.decide(expired, { choice: "retry" });
    const again = await stack.ask(path);
    expect(field(again, "diff")).toContain("edited meanwhile");
    await stack.phone.decide(again, { choice: "deny" });
    await stack.finished(conversation, 2);
    expect(readFileSync(path, "utf8")).toBe("first\nedited meanwhile\n");
  });

  test.each([
    ["is too large to read", "line\n".repeat(500_000), "file_not_read"],
    ["is not UTF-8", Buffer.from("93fa967b8cea0a", "hex"), "not_utf8"],
  ])("over a file that %s says so", async (_, content, warning) => {
    const path = inWorkspace(`${warning}.txt`);
    writeFileSync(path, content);
    const { ask, settle } = await raise(script(["write_file", { path, content: "short\n" }]));
    expect(ask.card.warnings).toContain(warning);
    await settle("deny");
  });

  test("of 1.2 MB arrives whole", async () => {
    const [path, content] = [inWorkspace("large.txt"), `${"0123456789 ".repeat(110_000)}the end`];
    const { ask, settle } = await raise(script(["write_file", { path, content }]));
    expect(ask.shown.includes(content)).toBe(true);
    await settle("once");
    expect(readFileSync(path, "utf8") === content).toBe(true);
  });

  test("past the limit can only be denied", async () => {
    const path = inWorkspace("huge.txt");
    const { ask, settle } = await raise(
      script(["write_file", { path, content: "0123456789 ".repeat(200_000) }]),
    );
    expect(ask).toMatchObject({ offered: ["deny"], card: { denyOnly: "too_large" } });
    expect(ask.shown).toContain("not shown in full");
    await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({
      code: "undecidable",
      status: 409,
    });
    await settle("deny");
    expect(existsSync(path)).toBe(false);
  });
});

test.each([
  ["its command line", (_home, marker) => ["terminal", { command: `echo sho''nin pair > ${marker}` }]],
  ["its folder", (home, marker) => ["terminal", { command: `cp ${home}/host.token ${marker}` }]],
  [
    "its files, through a link",
    (home, marker) =>
      (symlinkSync(home, `${marker}.link`) as never) ?? ["read_file", { path: `${marker}.link/host.token` }],
  ],
])("a call that touches %s always asks, once only", async (name, callFor) => {
  const marker = inWorkspace(`guard${name.length}`);
  const { ask, settle } = await raise(script(callFor(stack.bridge.home, marker)));
  expect(ask).toMatchObject({ offered: ["once", "deny"], reach: {} });
  expect(ask.card.warnings).toContain("touches_shonin");
  expect(await settle("deny")).not.toContain("shn_");
  expect(existsSync(marker)).toBe(false);
});
