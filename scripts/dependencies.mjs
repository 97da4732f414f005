// Installs node_modules, and builds. No package needs its install script.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { run, step } from "./run.mjs";

const packagesIn = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {});

function isStale() {
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).some(([path, { version, optional }]) =>
    installed[path] ? installed[path].version !== version : path !== "" && !optional,
  );
}

export async function fetchPackages() {
  if (!isStale()) return;
  // `npm ci` would empty the folder that the link points to.
  if (lstatSync("node_modules", { throwIfNoEntry: false })?.isSymbolicLink()) {
    console.error(
      "node_modules is a link to a folder that does not match package-lock.json. It is used as it is.",
    );
    return;
  }
  // A script inherits the options of the npm that runs it, which may be installing somewhere else.
  const here = [
    "--prefix",
    process.cwd(),
    "--global=false",
    "--location=project",
    "--install-links=false",
    "--dry-run=false",
  ];
  const flags = [...here, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  await step("Installing the npm packages", () => run("npm", ["ci", ...flags]));
}

export async function fetchAndBuild() {
  await fetchPackages();
  await step("Building", () => run(process.execPath, ["scripts/build.mjs"]));
}
