// `shonin demo`: the real gateway, plugin and bridge in one scratch folder, which goes when it ends.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { renderUnicodeCompact } from "uqr";
import { PROFILES } from "../../agents/profiles/index.js";
import { startBridge } from "../../bridge/bridge.js";
import { createLogger } from "../../bridge/logger.js";
import { deviceKeyOf, generateKeyPair, HttpClient, pair, ShoninClient } from "../../client/index.js";
import { homeFiles } from "../../home/paths.js";
import { messageOf } from "../../protocol/errors.js";
import { applySetup } from "../../setup/setup.js";
import { paint } from "../output.js";
import { Director } from "./director.js";
import { ScratchGateway } from "./gateway.js";
import { ensureHermes, HERMES_VERSION } from "./hermes-install.js";
import { GATED_TOOLS, ruleIn, scenesIn } from "./scenes.js";

interface DemoFlags {
  port: number;
  lan?: boolean;
  publicUrl?: string;
  timeout: number;
}

/** Registers something to do on the way out; the latest is done first. */
type Defer = (step: () => unknown) => void;

const say = (line = "") => void process.stdout.write(`${line}\n`);

/** Runs until a signal. */
export async function demo(flags: DemoFlags): Promise<void> {
  const steps: (() => unknown)[] = [];
  const interrupted = new Promise<void>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
  });
  try {
    await Promise.race([interrupted, stage(flags, (step) => steps.push(step)).then(() => interrupted)]);
  } finally {
    for (let step = steps.pop(); step; step = steps.pop()) await step();
  }
  // The signal may have come while `stage` was still at work.
  process.exit();
}

async function stage({ timeout, ...settings }: DemoFlags, defer: Defer): Promise<void> {
  say(
    paint("bold", `Shōnin demo: a real Hermes ${HERMES_VERSION} gateway with a scripted model, not an AI.`),
  );
  await ensureHermes((line) => say(paint("dim", `  ${line}`)));

  const root = mkdtempSync(join(tmpdir(), "shonin-demo-"));
  defer(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const home = join(root, "shonin");
  const log = await createLogger(join(root, "bridge.log"));
  defer(log.close);
  const bridge = await startBridge({ home, settings, logger: log.logger, agents: PROFILES });
  defer(bridge.stop);
  const url = bridge.addresses.localUrl;

  say("Starting the gateway.");
  const gateway = await ScratchGateway.create({
    home: join(root, "hermes"),
    config: { approvals: { timeout } },
    env: { TMPDIR: root },
  });
  defer(() => gateway.close());
  const scenes = scenesIn(gateway.workspace);
  for (const scene of scenes) gateway.model.prompts.set(scene.request, scene);
  await applySetup({ hermesHome: gateway.home, shoninHome: home, gate: GATED_TOOLS, keepTimeout: true });
  await gateway.start();

  const host = new HttpClient(url, { token: readFileSync(homeFiles(home).hostToken, "utf8").trim() });
  const { code } = await host.call("pairing.offer", {});
  const identity = await pair(url, code, "Demo script", await deviceKeyOf(await generateKeyPair()));
  const client = await new ShoninClient({ url, identity }).connect();
  defer(() => client.close());
  const { added } = await client.changeRules({ op: "add", rules: [ruleIn(gateway.workspace)] });
  for (const { reach } of added) say(`A rule is in force: ${reach.en}.`);
  const director = new Director(client, scenes, say);
  await director.playAll();

  say(`\n${client.asks.length} asks are waiting. They act only on ${gateway.workspace}`);
  say("The Sessions screen also has a turn that the rule let finish. You can reply to it.");
  await invite(client, home);
  say(`${process.stdin.isTTY ? "Enter asks again. " : ""}Ctrl-C stops everything and removes the folder.\n`);
  if (!process.stdin.isTTY) return;
  let playing = Promise.resolve();
  createInterface({ input: process.stdin }).on("line", () => {
    playing = playing.then(() => director.playAll()).catch((error) => say(messageOf(error)));
  });
}

/** Shows a pairing link, and a fresh one each time that it expires unused. */
async function invite(client: ShoninClient, home: string): Promise<void> {
  let renewal: ReturnType<typeof setTimeout> | undefined;
  const show = async () => {
    const { code, url, expiresAt, reachable } = await client.call("pairing.offer", {});
    say(`\nOpen this link to pair a browser and answer them:\n\n  ${paint("bold", url)}\n`);
    if (reachable) say(renderUnicodeCompact(url, { border: 2 }));
    say(`Or pair another terminal:\n  export SHONIN_HOME='${home}'; shonin login ${code}; shonin asks\n`);
    renewal = setTimeout(
      () => show().catch((error) => say(messageOf(error))),
      Date.parse(expiresAt) - Date.now(),
    );
  };
  client.on("device", ({ change, device }) => {
    if (change !== "paired") return;
    clearTimeout(renewal);
    say(`Paired: ${device.name}`);
  });
  await show();
}
