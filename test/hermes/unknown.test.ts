// A Hermes that has changed under the plugin. Each is the real one, altered by a second plugin as it starts.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { launchBrowser } from "../support/browser.js";
import { runCli } from "../support/cli.js";
import { resultOf } from "../support/hermes.js";
import { installProbe } from "../support/probe.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { inspect, newPage, pairPage, sees } from "../web/receiver.js";
import { API } from "./sources.js";

/** Hides names from the plugin alone. Hermes still finds them, as it would under new names. */
const without = (names) => `
import importlib, sys, types
class Renamed(types.ModuleType):
    def __getattribute__(self, name):
        if name in ${JSON.stringify(names)} and "shonin" in sys._getframe(1).f_globals["__name__"]:
            raise AttributeError(name)
        return super().__getattribute__(name)
for name in ("approval", "approval_context", "terminal_tool"):
    if importlib.util.find_spec(f"tools.{name}"):
        importlib.import_module(f"tools.{name}").__class__ = Renamed`;

async function altered(change, options = {}) {
  const stack = await Stack.start({ ...options, prepare: (starting) => installProbe(starting, change) });
  onTestFinished(() => stack.close());
  return stack;
}

test.each([
  ["its queue", ["_gateway_queues", "list_gateway_approvals"]],
  ["its way to answer", ["resolve_gateway_approval"]],
])("without %s nothing is allowed, typed text approves nothing, and doctor says why", async (_, names) => {
  const stack = await altered(without(names), { setup: { gate: ["write_file"] } });
  const doctor = await runCli(stack.bridge.home, ["doctor"], { env: { HERMES_HOME: stack.gateway.home } });
  expect(doctor.code).toBe(1);
  expect(doctor.stdout).toContain(
    `No approval can be shown or answered on a device, because this Hermes lacks tools.approval.${names[0]}`,
  );

  const inChat = stack.target();
  const conversation = await stack.begin("chat", shell(inChat.command), "typed");
  await until(async () =>
    JSON.stringify(await stack.phone.call("conversation.activity", { conversation })).includes(
      "cannot show or answer",
    ),
  );
  for (const text of ["yes", "👍", "ok", "/approve", "/yolo"]) {
    await expect(stack.begin("chat", text, "typed")).rejects.toMatchObject({ code: "ask_waiting" });
  }
  await stack.phone.call("conversation.stop", { conversation });

  const [byApi, gated] = [stack.target(), join(stack.gateway.workspace, "gated")];
  await API.completions(
    stack.gateway,
    script(["terminal", { command: byApi.command }], ["write_file", { path: gated, content: "x" }]),
  );
  expect([inChat.exists(), byApi.exists(), existsSync(gated)]).toEqual([true, true, false]);

  // Hermes's own prompt still works.
  const inRun = stack.target();
  const { run_id: run } = await (await stack.api("POST", "/v1/runs", { input: shell(inRun.command) })).json();
  await until(
    async () => (await (await stack.api("GET", `/v1/runs/${run}`)).json()).status === "waiting_for_approval",
  );
  expect(await stack.phone.call("asks.list", {})).toEqual([]);
  await stack.api("POST", `/v1/runs/${run}/approval`, { choice: "once" });
  await expect.poll(inRun.exists).toBe(false);
});

test("a missing name costs only its own feature, and the receiver says so", async () => {
  const stack = await altered(without(["get_session_cwd", "_session_approved", "_get_cron_approval_mode"]));
  expect(stack.phone.gateways[0].problems).toEqual([
    expect.stringMatching(/^A call that Hermes blocks .*_get_cron_approval_mode/),
    expect.stringMatching(/^Hermes's grants cannot be listed .*_session_approved/),
    expect.stringMatching(/^Cards do not name the folder.*get_session_cwd/),
  ]);
  expect((await stack.phone.call("grants.list", {})).unreachable).toEqual(["default"]);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await pairPage(await newPage(browser, { locale: "en-US" }), stack.bridge);
  await sees(page, "body", "Shōnin works only in part with this Hermes (default).");
  await sees(page, "body", "Hermes's grants cannot be listed");
  await inspect(page, "limited");
  const target = stack.target();
  await stack.begin("chat", shell(target.command));
  await stack.phone.decide(await stack.ask(target.command), { choice: "once" });
  await expect.poll(target.exists).toBe(false);
});

test("as in 0.23, a queued ask may name the surface cli, and its text may be escaped for display", async () => {
  const stack = await altered(`
import agent.redact
plain = agent.redact.redact_sensitive_text
agent.redact.redact_approval_display = lambda text: plain(text).replace("  ", " <spaces> ")
wait = approval._await_gateway_decision
def queued(key, notify, data, surface):
    shown = data | {"command": agent.redact.redact_approval_display(data["command"])}
    return wait(key, notify, shown, surface="cli")
approval._await_gateway_decision = queued`);
  const target = stack.target();
  const command = `${target.command}  # two spaces`;
  await stack.begin("run", shell(command));
  await stack.phone.decide(await stack.ask(command), { choice: "once" });
  await resultOf(stack.gateway, command);
  expect(target.exists()).toBe(false);
});
