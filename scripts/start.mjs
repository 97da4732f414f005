// `npm start`: installs and builds, then becomes `shonin init`, or with --demo `shonin demo`.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fetchAndBuild } from "./dependencies.mjs";
import { releaseSignals } from "./run.mjs";

const CLI = "../dist/cli/main.js";
const flags = process.argv.slice(2).filter((flag) => flag !== "--demo");
const names = flags.flatMap((flag) => /^--[\w-]+/.exec(flag) ?? []);
const has = (...wanted) => wanted.some((name) => names.includes(name));

/** Runs a command in this process, so that the signals which npm passes on reach it. */
async function become(...args) {
  releaseSignals();
  process.argv = [...process.argv.slice(0, 2), ...args];
  const { finished } = await import(CLI);
  await finished;
}

function shonin(args, options) {
  return spawnSync(process.execPath, [join(import.meta.dirname, CLI), ...args], options);
}

function hasFlagThatOnly(command) {
  const [own, init] = [command, "init"].map((each) =>
    String(shonin([each, "--help"]).stdout).match(/(?<=^ {2})--[\w-]+/gm),
  );
  return names.some((name) => own.includes(name) && !init.includes(name));
}

async function start() {
  if (process.argv.includes("--demo") || has("--timeout")) return become("demo", ...flags);
  console.error(
    "In this folder, `node dist/cli/main.js` is the `shonin` command. `npm run global` puts it on your PATH.\n" +
      "To try Shōnin without changing anything, run `npm start -- --demo`.\n",
  );
  if (names.length === 0 || !hasFlagThatOnly("setup")) return become("init", ...flags);
  // Such a flag is for Hermes alone, so `setup` connects it, and `init` does the rest.
  const { status } = shonin(["setup", ...flags], { stdio: "inherit" });
  if (status !== 0 || has("--dry-run", "--help", "--bridge-url")) process.exit(status ?? 1);
  await become("init", "--no-agents", ...["--yes", "--json"].filter((name) => has(name)));
}

// npm does not pass on every signal, and nothing should outlive it.
const parent = process.ppid;
setInterval(() => process.ppid !== parent && process.kill(process.pid, "SIGTERM"), 1000).unref();

try {
  await fetchAndBuild();
  await start();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
