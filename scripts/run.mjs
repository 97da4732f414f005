import { spawn } from "node:child_process";

/**
 * Runs a program to its end, and rejects if it fails. Its output is kept for the error,
 * so that programs which run side by side do not mix theirs, unless `live` is set.
 */
export function run(command, args, { live = false, env = {} } = {}) {
  const child = spawn(command, args, {
    stdio: live ? ["ignore", "inherit", "inherit"] : ["ignore", "pipe", "pipe"],
    env: { ...process.env, ...env },
  });
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => output.push(chunk));
  return new Promise((resolve, reject) => {
    child.once("error", reject).once("close", (code, signal) => {
      if (code === 0) return resolve();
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
