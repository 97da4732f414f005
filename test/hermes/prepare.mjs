// Installs the chosen Hermes releases into the cache. It does nothing for one that is there.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { cacheFolder, ensureVenv, findPython } from "../../dist/cli/demo/hermes-install.js";
import { installFromCondaForge } from "../support/conda-forge.mjs";
import { chosenReleases } from "./releases.mjs";

const isPython = (python, version) =>
  spawnSync(python, ["--version"], { encoding: "utf8" }).stdout?.startsWith(`Python ${version}.`);

/** From PATH, or else from conda-forge where there is micromamba. Undefined if neither has it. */
function pythonOf(version) {
  if (isPython(`python${version}`, version)) return `python${version}`;
  const prefix = join(cacheFolder(), `python-${version}`);
  const python = join(prefix, "bin/python");
  if (isPython(python, version)) return python;
  installFromCondaForge(prefix, `python=${version}`);
  return isPython(python, version) ? python : undefined;
}

async function install({ venv, wheel, sha256, extras, tuiPython }) {
  console.error(`Installing ${wheel} into ${venv}`);
  const python = (tuiPython && pythonOf(tuiPython)) || findPython();
  const folder = mkdtempSync(join(tmpdir(), "hermes-wheel-"));
  try {
    const pinned = join(folder, "pinned.txt");
    writeFileSync(pinned, `${wheel} --hash=sha256:${sha256}\n`);
    const download = [
      "download",
      "--quiet",
      "--disable-pip-version-check",
      "--no-deps",
      "--only-binary=:all:",
    ];
    execFileSync(python, ["-m", "pip", ...download, "--require-hashes", "-r", pinned, "--dest", folder]);
    const file = readdirSync(folder).find((name) => name.endsWith(".whl"));
    await ensureVenv(basename(venv), [`${join(folder, file)}[mcp]`, ...extras], { python });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

for (const release of chosenReleases()) {
  const { name, venv, wheel, program, tuiPython } = release;
  const [python, hermes] = ["python", "hermes"].map((each) => join(venv, "bin", each));
  if (wheel && !existsSync(python)) await install(release);
  if (program && !existsSync(hermes)) symlinkSync(program, hermes);
  if (!existsSync(hermes)) throw new Error(`${venv} is not a virtual environment with bin/hermes in it.`);
  if (tuiPython && !isPython(python, tuiPython)) {
    console.error(`Left out: the TUI of Hermes ${name}, which needs Python ${tuiPython}.`);
    console.error(`To test it, install that Python or micromamba, and remove ${venv}.`);
  }
}
