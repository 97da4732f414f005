// The ways to start a turn that nobody attends. Each takes a gateway, with or without the plugin, and a message.
import { execFile, spawn } from "node:child_process";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { freePort } from "../../src/cli/demo/gateway.js";
import { stepsIn } from "../../src/cli/demo/script.js";
import { readConfig } from "../../src/setup/hermes-home.js";
import { until } from "../support/scratch.js";

/** Settings under which a gateway takes webhooks, and gives their turns the tools of a chat. */
export async function automaticConfig() {
  const routes = { deploy: { secret: "INSECURE_NO_AUTH", prompt: "{text}", deliver: "log" } };
  const extra = { host: "127.0.0.1", port: await freePort(), routes };
  return {
    // Its dispatcher would start a task a second time.
    kanban: { dispatch_in_gateway: false },
    platforms: { webhook: { enabled: true, extra } },
    platform_toolsets: { webhook: ["terminal", "file", "code_execution"] },
  };
}

export function post(gateway, path, body, signal?) {
  const headers = { authorization: `Bearer ${gateway.key}`, "content-type": "application/json" };
  return fetch(`${gateway.url}${path}`, { method: "POST", headers, body: JSON.stringify(body), signal });
}

const replyTo = (gateway, path, body, signal) =>
  post(gateway, path, body, signal).then((response) => response.text());

export function hermes({ hermes, env, workspace }, ...args) {
  return promisify(execFile)(hermes, args, { env, cwd: workspace });
}

/** A Hermes process that ends with the test. */
export function spawnHermes({ hermes, env, workspace }, ...args) {
  const child = spawn(hermes, args, { env, cwd: workspace, stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

export async function createJob(gateway, prompt) {
  const job = { name: "nightly", schedule: "every 24h", prompt, deliver: "local" };
  return (await (await post(gateway, "/api/jobs", job)).json()).job.id;
}

/** Each resolves with what its client was told. */
export const API = {
  completions: (gateway, content, signal?) =>
    replyTo(gateway, "/v1/chat/completions", { messages: [{ role: "user", content }] }, signal),
  "streamed completions": (gateway, content, signal?) =>
    replyTo(gateway, "/v1/chat/completions", { messages: [{ role: "user", content }], stream: true }, signal),
  responses: (gateway, input, signal?) => replyTo(gateway, "/v1/responses", { input }, signal),
  "streamed responses": (gateway, input, signal?) =>
    replyTo(gateway, "/v1/responses", { input, stream: true }, signal),
};

/** Each resolves once the turn is on its way. */
export const AUTOMATIC = {
  async webhook(gateway, text) {
    const port = readConfig(gateway.home).get("platforms", "webhook", "extra", "port");
    const headers = { "content-type": "application/json", "x-request-id": crypto.randomUUID() };
    const request = { method: "POST", headers, body: JSON.stringify({ text }) };
    await until(
      async () => (await fetch(`http://127.0.0.1:${port}/webhooks/deploy`, request)).ok,
      "the webhook",
    );
  },
  async cron(gateway, text) {
    spawnHermes(gateway, "cron", "run", await createJob(gateway, text));
  },
  async query(gateway, text) {
    spawnHermes(gateway, "chat", "-q", text);
  },
  async kanban(gateway, text) {
    const { stdout } = await hermes(
      gateway,
      "kanban",
      "create",
      "Tidy up",
      "--assignee",
      "default",
      "--json",
    );
    const { id } = JSON.parse(stdout);
    // A worker is told only its task's id.
    gateway.model.prompts.set(`work kanban task ${id}`, { steps: stepsIn(text) });
    await hermes(gateway, "kanban", "dispatch");
  },
};
