import { spawn } from "node:child_process";
import { constants } from "node:os";

/** Each program leads a process group, so that whatever it started ends with it. */
const running = new Set();
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

function interrupt(signal) {
  for (const { pid } of running) if (pid) process.kill(-pid, "SIGTERM");
  process.exit(128 + constants.signals[signal]);
}
for (const signal of SIGNALS) process.on(signal, interrupt);

/** For a script that has no more programs to run, and goes on to handle signals itself. */
export function releaseSignals() {
  for (const signal of SIGNALS) process.off(signal, interrupt);
}

/**
 * Runs a program to its end, and gives its standard output or rejects. Its output is kept for the error,
 * so that programs which run side by side do not mix theirs, unless `live` is set.
 */
export function run(command, args, { live = false, env = {} } = {}) {
  const child = spawn(command, args, {
    stdio: live ? ["ignore", "inherit", "inherit"] : ["ignore", "pipe", "pipe"],
    detached: true,
    env: { ...process.env, ...env },
  });
  running.add(child);
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => output.push(chunk));
  let stdout = "";
  child.stdout?.on("data", (chunk) => {
    stdout += chunk;
  });
  return new Promise((resolve, reject) => {
    child.once("error", reject).once("close", (code, signal) => {
      running.delete(child);
      if (code === 0) return resolve(stdout);
      const line = [command, ...args].join(" ");
      reject(new Error(`\`${line}\` ended with ${signal ?? code}.\n${Buffer.concat(output)}`.trimEnd()));
    });
  });
}

export function succeeds(command, args) {
  return run(command, args).then(
    () => true,
    () => false,
  );
}

/** Says what is being done, and every ten seconds that it still is. */
export async function step(what, work) {
  console.error(`${what}.`);
  const started = Date.now();
  const ticking = setInterval(
    () => console.error(`  ${what}: ${Math.round((Date.now() - started) / 1000)} s so far.`),
    10_000,
  );
  try {
    return await work();
  } finally {
    clearInterval(ticking);
  }
}
