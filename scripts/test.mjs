// `npm test`: installs what is missing, then runs every check and every test. Arguments go to vitest.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fetchPackages } from "./dependencies.mjs";
import { run } from "./run.mjs";
import { installSystemPackages } from "./system-packages.mjs";

const PYTHON_TOOLS = ["ruff==0.17.8", "mypy==2.5.0"];

// Debian keeps nginx where only root's PATH looks.
process.env.PATH += ":/usr/sbin";
const totals = { passed: 0, failed: 0, skipped: 0 };
const failures = [];
const tool = (name, args, options) => run(`node_modules/.bin/${name}`, args, options);

/** Reports a failure, and goes on. Returns whether the work succeeded. */
async function attempt(name, work) {
  const started = Date.now();
  try {
    await work();
    console.log(`ok      ${name} (${Math.round((Date.now() - started) / 1000)} s)`);
    return true;
  } catch (error) {
    console.log(`FAILED  ${name}\n${error.message}\n`);
    failures.push(name);
    totals.failed += 1;
    return false;
  }
}

/** Unlike an installation, a check counts when it passes. */
async function check(name, work) {
  if (await attempt(name, work)) totals.passed += 1;
}

async function checkTypeScript() {
  await check("biome", () => tool("biome", ["check", "--error-on-warnings", "."]));
  await check("types of src", () => tool("tsc", ["--noEmit"]));
  for (const project of ["web", "web/worker"]) {
    await check(`types of ${project}`, () => tool("tsc", ["--noEmit", "-p", project]));
  }
  await check("knip", () => tool("knip", []));
}

async function installAndCheckPython() {
  const { ensureHermes, ensureVenv } = await import("../dist/cli/demo/hermes-install.js");
  const toolsName = PYTHON_TOOLS.join("-").replaceAll("==", "-");
  const [hermes, tools] = await Promise.all([ensureHermes(), ensureVenv(toolsName, PYTHON_TOOLS)]);
  await check("ruff check", () => run(join(tools, "bin/ruff"), ["check", "."]));
  await check("ruff format", () => run(join(tools, "bin/ruff"), ["format", "--diff", "."]));
  const withHermes = ["--python-executable", join(hermes, "bin/python")];
  await check("mypy", () => run(join(tools, "bin/mypy"), [...withHermes, "plugin"]));
}

/** A test folder that needs a program of its own installs it in a `prepare.mjs`. */
async function prepareTestFolders() {
  const paths = readdirSync("test", { recursive: true }).filter((path) => basename(path) === "prepare.mjs");
  await Promise.all(
    paths.map((path) =>
      attempt(`test/${path}`, () => run(process.execPath, [join("test", path)], { live: true })),
    ),
  );
}

async function runVitest() {
  const folder = mkdtempSync(join(tmpdir(), "shonin-totals-"));
  const file = join(folder, "totals.json");
  const args = [
    "run",
    "--reporter=default",
    "--reporter=./scripts/count-reporter.mjs",
    ...process.argv.slice(2),
  ];
  const clean = await tool("vitest", args, { live: true, env: { SHONIN_TEST_TOTALS: file } }).then(
    () => true,
    () => false,
  );
  const {
    passed = 0,
    failed = 0,
    skipped = 0,
  } = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  rmSync(folder, { recursive: true });
  totals.passed += passed;
  totals.skipped += skipped;
  // A run that crashed or found no test has failed, though it counted nothing.
  totals.failed += clean ? failed : Math.max(failed, 1);
  if (!clean || failed > 0) failures.push("vitest");
}

const systemPackages = attempt("system packages", installSystemPackages);
if (await attempt("npm packages", fetchPackages)) {
  await check("build", () => run(process.execPath, ["scripts/build.mjs"]));
  await Promise.all([
    attempt("Hermes and the Python tools", installAndCheckPython),
    prepareTestFolders(),
    checkTypeScript(),
  ]);
  await systemPackages;
  await runVitest();
}
await systemPackages;

if (failures.length > 0) console.log(`Failed: ${failures.join("; ")}`);
const { passed, failed, skipped } = totals;
console.log(`${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
process.exitCode = failed > 0 ? 1 : 0;
