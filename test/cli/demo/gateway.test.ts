import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ScratchGateway } from "../../../src/cli/demo/gateway.js";
import { script, shell } from "../../../src/cli/demo/scripted-model.js";

const home = mkdtempSync(join(tmpdir(), "shonin-scratch-"));
let gateway;

beforeAll(async () => {
  gateway = await ScratchGateway.create({ home });
  await gateway.start();
});
afterAll(async () => {
  await gateway.close();
  rmSync(home, { recursive: true });
});

test("steps run in order in the workspace, with calls together and a 1 MB argument", async () => {
  const output = await run(
    script(
      [
        ["write_file", { path: "large.txt", content: "x".repeat(1_000_000) }],
        ["write_file", { path: "small.txt", content: "y" }],
      ],
      ["terminal", { command: "cat large.txt small.txt | wc -c" }],
    ),
  );
  expect(output).toMatch(/^RESULT .*1000001/s);
  expect(readFileSync(join(gateway.workspace, "small.txt"), "utf8")).toBe("y");
});

test("a subagent's goal can be a script", async () => {
  await run(script(["delegate_task", { goal: shell("touch nested") }]));
  await expect.poll(() => existsSync(join(gateway.workspace, "nested"))).toBe(true);
});

test("free text is told that the model is scripted, and nothing was fetched from outside", async () => {
  expect(await run("Hello?")).toContain("scripted model");
  expect(gateway.model.refused).toEqual([]);
});

async function run(input) {
  const headers = { authorization: `Bearer ${gateway.key}`, "content-type": "application/json" };
  const call = async (path, init = {}) => (await fetch(gateway.url + path, { headers, ...init })).json();
  const { run_id } = await call("/v1/runs", { method: "POST", body: JSON.stringify({ input }) });
  await expect.poll(async () => (await call(`/v1/runs/${run_id}`)).status).toBe("completed");
  return (await call(`/v1/runs/${run_id}`)).output;
}
