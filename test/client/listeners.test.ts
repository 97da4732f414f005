// A program's own errors are its to see, and cost it neither its connection nor a card left behind.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ShoninError } from "../../src/client/index.js";
import { packageRoot } from "../../src/home/paths.js";
import { TestBridge } from "../support/bridge.js";
import { sourceOf } from "../support/sources.js";

const bridge = new TestBridge();
beforeAll(() => bridge.serve());
afterAll(() => bridge.close());

test.each([
  ["the console", "", { stdout: "online online\n", stderr: expect.stringContaining("my own bug") }],
  [
    "its handler for uncaught errors",
    'process.on("uncaughtException", ({ message }) => console.log(message));',
    { stdout: "my own bug\nonline online\n", stderr: "" },
  ],
])("what a listener throws goes to %s, and the next listener still hears", async (_, handler, output) => {
  const program = `
    import { deviceKeyOf, generateKeyPair, pair, ShoninClient, ShoninSource } from "shonin/client";
    ${handler}
    const [url, code, token] = process.argv.slice(1);
    const identity = await pair(url, code, "program", await deviceKeyOf(await generateKeyPair()));
    const client = await new ShoninClient({ url, identity }).connect();
    client.on("ask", () => { throw new Error("my own bug"); });
    const heard = new Promise((resolve) => client.on("ask", () => resolve(client.connection)));
    const source = new ShoninSource({ url, token });
    source.ask({ call: { tool: "t", arguments: {} } });
    await heard;
    await client.call("status", {});
    console.log(await heard, client.connection);
    client.close();
    await source.close();`;
  const { code } = await bridge.host().call("pairing.offer", {});
  const args = ["--input-type=module", "-e", program, bridge.url, code, bridge.token("source")];
  expect(await promisify(execFile)(process.execPath, args, { cwd: packageRoot })).toEqual(output);
});

test("an ask whose onRaised throws fails with that error, and its card goes", async () => {
  const phone = await bridge.device();
  let id;
  const onRaised = ({ ask }) => {
    id = ask;
    throw new Error("my own bug");
  };
  await expect(sourceOf(bridge).ask({ call: { tool: "t", arguments: {} }, onRaised })).rejects.toThrow(
    "my own bug",
  );
  await expect
    .poll(() => phone.call("asks.get", { id }))
    .toMatchObject({ state: "cancelled", cause: "stopped" });
});

test("an error code from a later release has the status 500", () => {
  expect(ShoninError.fromBody({ code: "denied_by_rule", message: "m" } as any).status).toBe(500);
});
