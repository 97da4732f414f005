// Asks from Hermes's other endpoints: /v1/chat/completions and /v1/responses.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { resultOf } from "../support/hermes.js";
import { Stack } from "../support/stack.js";
import { API } from "./sources.js";

let stack: Stack;
beforeAll(async () => {
  const files = {
    command: process.execPath,
    args: [fileURLToPath(new URL("mcp-server.mjs", import.meta.url))],
  };
  // The flag for webhooks and jobs has no say over API clients.
  const setup = { gate: ["write_file"], askUnattended: false };
  stack = await Stack.start({ setup, config: { mcp_servers: { files } } });
});
afterAll(() => stack?.close());

describe.each(Object.entries(API))("a client of %s", (name, send) => {
  test("raises a card that offers only once; allowed, the command runs and the client gets the reply", async () => {
    const target = stack.target();
    const reply = send(stack.gateway, shell(target.command));
    const ask = await stack.ask(target.command);
    const path = name.includes("completions") ? "/v1/chat/completions" : "/v1/responses";
    expect(ask).toMatchObject({
      offered: ["once", "deny"],
      conversation: { name: expect.stringContaining(`API request ${path}: `) },
    });
    expect([ask.reach, target.exists()]).toEqual([{}, true]);
    expect(await stack.phone.decide(ask, { choice: "once" })).toMatchObject({ by: { name: "phone" } });
    expect(await reply).toContain("RESULT");
    expect(target.exists()).toBe(false);
  });

  test("that hangs up has its ask withdrawn, and its turn raises no other", async () => {
    const [first, second, hangUp] = [stack.target(), stack.target(), new AbortController()];
    const steps = [first, second].map(({ command }): any => ["terminal", { command }]);
    const reply = send(stack.gateway, script(...steps), hangUp.signal).catch(() => {});
    const ask = await stack.ask(first.command);
    hangUp.abort();
    await reply;
    expect(await stack.closed(ask)).toMatchObject({ state: "cancelled", choice: null });
    await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "cancelled" });
    // A later turn's ask shows that this turn has had its chance.
    const later = stack.target();
    const laterReply = send(stack.gateway, shell(later.command));
    await stack.phone.decide(await stack.ask(later.command), { choice: "deny" });
    await laterReply;
    expect([stack.phone.asks, first.exists(), second.exists()]).toEqual([[], true, true]);
  });
});

test("two requests that open alike, and so share a session key, each get their own answer", async () => {
  const targets = [stack.target(), stack.target()];
  const headers = { authorization: `Bearer ${stack.gateway.key}`, "content-type": "application/json" };
  const replies = targets.map(({ command }) => {
    const opening = [
      { role: "user", content: "Hello" },
      { role: "assistant", content: "Hello" },
    ];
    const body = JSON.stringify({ messages: [...opening, { role: "user", content: shell(command) }] });
    return fetch(`${stack.gateway.url}/v1/chat/completions`, { method: "POST", headers, body });
  });
  const waiting = async () => {
    const ask = await stack.ask("rm -rf");
    return [ask, targets.find(({ command }) => ask.shown.includes(command))];
  };
  const [first, denied] = await waiting();
  await stack.phone.decide(first, { choice: "deny", text: "keep that one" });
  const [second, allowed] = await waiting();
  await stack.phone.decide(second, { choice: "once" });
  await Promise.all(replies);
  expect([denied.exists(), allowed.exists()]).toEqual([true, false]);
  expect(await resultOf(stack.gateway, denied.command)).toContain("keep that one");
});

test.each([
  ["a script", (path) => ["execute_code", { code: `open(${JSON.stringify(path)}, "w")` }]],
  ["a gated write", (path) => ["write_file", { path, content: "x" }]],
  ["an MCP elicitation", (path) => ["mcp__files__create", { path }]],
])("%s asks there too", async (name, callFor: any) => {
  const path = join(stack.gateway.workspace, `made-${name.length}`);
  const reply = API.completions(stack.gateway, script(callFor(path)));
  const ask = await stack.ask(path);
  expect([ask.offered, existsSync(path)]).toEqual([["once", "deny"], false]);
  await stack.phone.decide(ask, { choice: "once" });
  await reply;
  expect(existsSync(path)).toBe(true);
});
