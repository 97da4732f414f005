// The latest release's own SDK and plugin, against this bridge.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { declaredIn } from "./declarations.js";
import { releaseFolder } from "./releases.mjs";

const sdk = await import(join(releaseFolder, "dist/client/index.js"));
let stack: Stack;
let phone;

beforeAll(async () => {
  stack = await Stack.start({
    prepare: ({ gateway }) => {
      const plugin = join(gateway.home, "plugins/shonin");
      rmSync(plugin, { recursive: true });
      cpSync(join(releaseFolder, "plugin"), plugin, { recursive: true });
    },
  });
  const { url } = stack.bridge;
  const { code } = await new sdk.HttpClient(url, { token: stack.bridge.token("host") }).call(
    "pairing.offer",
    {},
  );
  const identity = await sdk.pair(url, code, "old phone", await sdk.deviceKeyOf(await sdk.generateKeyPair()));
  phone = await new sdk.ShoninClient({ url, identity }).connect();
});
afterAll(async () => {
  phone?.close();
  await stack?.close();
});

const cardFor = (text) =>
  until(() => phone.asks.find(({ shown, state }) => state === "waiting" && shown.includes(text)));

test("every name and member that its SDK declares is still declared", () => {
  const [then, now] = [declaredIn(join(releaseFolder, "dist/client")), declaredIn("dist/client")];
  expect(then).toEqual(
    expect.arrayContaining(
      ["Grant", "ShoninClient.refresh", "Caller.decideAll", "ShoninSource.ask"].map(
        (name) => `shonin/client declares ${name}`,
      ),
    ),
  );
  expect(then.filter((line) => !now.includes(line))).toEqual([]);
});

test.each(["chat", "run"] as const)(
  "its plugin asks in a %s, and its SDK allows one call and denies the next",
  async (path) => {
    const [allowed, denied] = [stack.target(), stack.target()];
    const conversation = await stack.begin(
      path,
      script(...[allowed, denied].map(({ command }): any => ["terminal", { command }])),
    );
    await phone.decide(await cardFor(allowed.path), { choice: "once" });
    await phone.decideAll([await cardFor(denied.path)], { choice: "deny", text: "Keep it" });
    await stack.finished(conversation);
    expect([allowed.exists(), denied.exists()]).toEqual([false, true]);
  },
);

test("a grant made by its SDK is held by Hermes, listed and revoked", async () => {
  const conversation = await stack.begin("chat", shell(stack.target().command));
  await phone.decide(await stack.ask(conversation), { choice: "session" });
  const [grant] = (await phone.call("grants.list", {})).grants;
  expect(grant).toMatchObject({ heldBy: "source", by: { name: "old phone" } });
  await phone.call("grants.revoke", grant);
  expect((await phone.call("grants.list", {})).grants).toEqual([]);
});

test("its source asks with an issued token, a number picks an option, and the log verifies", async () => {
  const { token } = await phone.call("credentials.issue", { role: "source", name: "old script" });
  const source = new sdk.ShoninSource({ url: stack.bridge.url, token });
  const answered = source.ask({ question: { text: "Which one?", options: ["a", "b"], freeText: true } });
  await phone.decide(await cardFor("Which one?"), { choice: "answer", text: "2" });
  expect(await answered).toMatchObject({ state: "answered", option: 1 });

  const request = { call: { tool: "deploy", arguments: { to: "staging" } }, session: "s" };
  const first = source.ask(request);
  await phone.decide(await cardFor("staging"), { choice: "session" });
  expect([(await first).by.kind, (await source.ask(request)).by.kind]).toEqual(["device", "grant"]);
  await source.close();
  expect((await stack.bridge.cli("verify")).code).toBe(0);
});
