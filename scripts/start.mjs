// `npm start`: installs and builds, then runs Shōnin on the person's Hermes, or else the demo.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fetchPackages } from "./dependencies.mjs";
import { releaseSignals, run } from "./run.mjs";

const CLI = "../dist/cli/main.js";
const flags = process.argv.slice(2).filter((flag) => flag !== "--demo");

/** Runs a command in this process, so that the signals which npm passes on reach it. */
async function become(...args) {
  releaseSignals();
  process.argv = [...process.argv.slice(0, 2), ...args];
  const { finished } = await import(CLI);
  await finished;
}

function shonin(...args) {
  return spawnSync(process.execPath, [join(import.meta.dirname, CLI), ...args], { stdio: "inherit" }).status;
}

async function runDemo() {
  await become("demo", ...flags);
}

async function runOnHermes(hermesHome) {
  console.error(`Found Hermes in ${hermesHome}. To try Shōnin without touching it: npm start -- --demo\n`);
  const status = shonin("setup", ...flags);
  if (status !== 0 || flags.includes("--dry-run") || flags.includes("--help")) process.exit(status ?? 1);
  console.error(
    "\nIn this folder, `node dist/cli/main.js` is the `shonin` command; `npm link` puts it on PATH.\n",
  );

  const { readAddress } = await import("../dist/home/address.js");
  const { shoninHome } = await import("../dist/home/paths.js");
  let ended = false;
  if (!readAddress(shoninHome())) {
    console.error("Running the bridge until Ctrl-C. After that, the gateway starts one by itself.");
    void become("serve").finally(() => {
      ended = true;
    });
  }
  while (!ended && !readAddress(shoninHome())) await sleep(50);
  // Not spawnSync: this process is the bridge that has to answer.
  if (!ended) await run(process.execPath, [join(import.meta.dirname, CLI), "pair"], { live: true });
}

// npm does not pass on every signal, and nothing should outlive it.
const parent = process.ppid;
setInterval(() => process.ppid !== parent && process.kill(process.pid, "SIGTERM"), 1000).unref();

try {
  await fetchPackages();
  await run(process.execPath, ["scripts/build.mjs"]);
  const { findHermesHome } = await import("../dist/setup/hermes-home.js");
  const hermesHome = findHermesHome();
  if (process.argv.includes("--demo") || !existsSync(join(hermesHome, "config.yaml"))) await runDemo();
  else await runOnHermes(hermesHome);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
