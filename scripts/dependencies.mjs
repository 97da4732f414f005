// Installs node_modules in two halves, so that other work can go on while SQLite compiles.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run, succeeds } from "./run.mjs";

const packagesIn = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {});

function isStale() {
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).some(([path, { version, optional }]) =>
    installed[path] ? installed[path].version !== version : path !== "" && !optional,
  );
}

/** Enough to build and to lint. */
export async function fetchPackages() {
  if (!isStale()) return;
  // `npm ci` would empty the folder that the link points to.
  if (lstatSync("node_modules", { throwIfNoEntry: false })?.isSymbolicLink()) {
    console.error(
      "node_modules is a link to a folder that does not match package-lock.json. It is used as it is.",
    );
    return;
  }
  console.error("Installing the npm packages.");
  await run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
}

/** Also mends a build that was interrupted, or made for another version of Node. */
export async function compileAddons() {
  if (await succeeds(process.execPath, ["-e", "new (require('better-sqlite3'))(':memory:')"])) return;
  console.error("Installing SQLite. Where it has to be compiled, that takes about two minutes, once.");
  // Most installs of Node come with its headers, which node-gyp would otherwise download.
  const prefix = join(process.execPath, "../..");
  const headers = existsSync(join(prefix, "include/node/node.h")) ? { npm_config_nodedir: prefix } : {};
  await run("npm", ["rebuild", "better-sqlite3"], { env: { JOBS: "max", ...headers } });
  // Optional: only `shonin supervise` needs it, and that says so.
  await succeeds("npm", ["rebuild", "node-pty"]);
}
