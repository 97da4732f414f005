// `shonin ask`, `shonin exec`, `shonin mcp` and the examples.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cliPath, homeFiles, packageRoot } from "../../src/home/paths.js";
import { closedAsk, waitingAsk } from "../agents/support.js";
import { TestBridge } from "../support/bridge.js";
import { runCli, spawnCli } from "../support/cli.js";
import { Terminal } from "../support/pty.js";
import { removeFolder, scratchFolder, until } from "../support/scratch.js";

const bridge = new TestBridge();
const cwd = scratchFolder();
let phone;

beforeAll(async () => {
  await bridge.serve();
  phone = await bridge.device();
});

afterAll(async () => {
  await bridge.close();
  removeFolder(cwd);
});

async function answered(args, decision, input = "") {
  const result = runCli(bridge.home, args, { cwd, input });
  const ask = await waitingAsk(phone, "");
  await phone.decide(ask, decision);
  return { ...(await result), ask };
}

describe("shonin ask", () => {
  test("tells allowed, denied and unanswered apart", async () => {
    expect(await answered(["ask", "Deploy?"], { choice: "once" })).toMatchObject({ code: 0 });
    const denied = await answered(["ask", "Deploy?", "--json"], { choice: "deny", text: "Friday" });
    expect(denied).toMatchObject({ code: 1, json: { state: "denied", text: "Friday" } });
    expect((await bridge.cli("ask", "Deploy?", "--wait", "1")).code).toBe(3);
    const down = await runCli(cwd, ["ask", "Deploy?", "--json"]);
    expect(down).toMatchObject({ code: 3, json: { error: { code: "bridge_unreachable" } } });
    expect((await bridge.cli("ask", "Deploy?", "--url", bridge.url)).code).toBe(2);
  });

  test("prints the answer to a question", async () => {
    const args = ["ask", "Where?", "--option", "staging", "--option", "本番"];
    expect(await answered(args, { choice: "answer", text: "2" })).toMatchObject({
      code: 0,
      stdout: "本番\n",
    });
  });

  test("is not asked again in a session for which it was allowed", async () => {
    const args = ["ask", "Next batch?", "--session", "import-7"];
    await answered(args, { choice: "session" });
    const again = await runCli(bridge.home, [...args, "--json"], { cwd });
    expect(again).toMatchObject({ code: 0, json: { by: { kind: "grant" } } });
  });
});

describe("shonin exec", () => {
  test("runs exactly the words that were shown, with its input and exit code", async () => {
    const args = ["exec", "--", "sh", "-c", 'cat > "$0"; exit 7', "$(a) b"];
    const { code, ask } = await answered(args, { choice: "once" }, "piped");
    expect(ask.shown).toContain(`sh -c 'cat > "$0"; exit 7' '$(a) b'`);
    expect([code, readFileSync(join(cwd, "$(a) b"), "utf8")]).toEqual([7, "piped"]);
    expect((await answered(["exec", "--", "no-such-program"], { choice: "once" })).code).toBe(127);
  });

  test("runs nothing that is denied, unanswered or interrupted", async () => {
    const touch = ["--", "touch", join(cwd, "never")];
    expect((await answered(["exec", ...touch], { choice: "deny" })).code).toBe(126);
    expect((await bridge.cli("exec", "--wait", "1", ...touch)).code).toBe(124);
    const { child, exited } = spawnCli(bridge.home, ["exec", ...touch]);
    const ask = await waitingAsk(phone, "never");
    child.kill("SIGINT");
    expect(await exited).toBe(124);
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled", cause: "stopped" });
    expect(existsSync(join(cwd, "never"))).toBe(false);
  });
});

test("shonin mcp denies on silence, and withdraws what its client cancels or leaves", async () => {
  const recorded = (name) =>
    JSON.parse(readFileSync(join(packageRoot, `test/fixtures/claude-code/prompt-tool-${name}.json`), "utf8"));
  const serve = (...flags) => {
    const child = spawn(process.execPath, [cliPath, "mcp", ...flags], { env: { SHONIN_HOME: bridge.home } });
    const replies: any[] = [];
    createInterface({ input: child.stdout }).on("line", (line) => replies.push(JSON.parse(line)));
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    recorded("handshake").slice(1).forEach(send);
    const call = (name, id) => {
      send({ ...recorded(name), id, params: { ...recorded(name).params, name: "permission_prompt" } });
    };
    return { replies, send, call, leave: () => child.stdin.end() && once(child, "exit") };
  };

  const hasty = serve("--wait", "1");
  hasty.call("bash", 7);
  const { result } = await until(() => hasty.replies.find(({ id }) => id === 7));
  expect(JSON.parse(result.content[0].text)).toMatchObject({ behavior: "deny" });
  await hasty.leave();

  const patient = serve();
  patient.call("edit", 8);
  patient.call("write", 9);
  const [edit, write] = [await waitingAsk(phone, "Tool: Edit"), await waitingAsk(phone, "Tool: Write")];
  patient.send({ method: "notifications/cancelled", params: { requestId: 8 } });
  expect(await closedAsk(phone, edit)).toMatchObject({ state: "cancelled", cause: "stopped" });
  expect(phone.asks.map(({ id }) => id)).toEqual([write.id]);
  expect(await patient.leave()).toEqual([0, null]);
  expect(await closedAsk(phone, write)).toMatchObject({ state: "cancelled", cause: "stopped" });
});

test("the example device answers the example source", async () => {
  const example = (name) => join(packageRoot, `examples/${name}.mjs`);
  const { code } = await bridge.host().call("pairing.offer", {});
  const device = new Terminal(process.execPath, [example("device"), bridge.url, code]);
  try {
    for (const [name, typed, said] of [
      ["kept.log", "still needed", "denied: still needed\n"],
      ["old.log", "y", "allowed\n"],
    ]) {
      writeFileSync(join(cwd, name), "");
      const args = [example("source"), bridge.url, homeFiles(bridge.home).sourceToken, name];
      const source = promisify(execFile)(process.execPath, args, { cwd });
      await device.shows(new RegExp(`${name}[^]*Type y`));
      device.type(`${typed}\r`);
      expect((await source).stdout).toBe(said);
      expect(existsSync(join(cwd, name))).toBe(typed !== "y");
    }
  } finally {
    await device.close();
  }
});
