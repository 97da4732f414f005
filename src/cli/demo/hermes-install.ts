// Installs Hermes's official package into a cache folder, for the demo and the tests.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { ShoninError } from "../../protocol/errors.js";

export const HERMES_VERSION = "0.19.0";
const PYTHONS = ["python3", "python3.13", "python3.12", "python3.11", "python"];
const SUPPORTED_PYTHON = "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))";
/** Python compiles what it imports, which is a small part of what is installed. */
const PIP_INSTALL = ["-m", "pip", "install", "--disable-pip-version-check", "--no-input", "--no-compile"];
const UV = "uv==0.13.8";

type Progress = (line: string) => void;

export function cacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.SHONIN_CACHE || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "shonin"));
}

/** Returns the virtual environment that holds Hermes, with its API server and MCP support. */
export function ensureHermes(progress?: Progress): Promise<string> {
  const packages = [`hermes-agent[mcp]==${HERMES_VERSION}`, "aiohttp==3.14.1"];
  return ensureVenv(`hermes-${HERMES_VERSION}`, packages, { progress, triesUv: true });
}

/**
 * A virtual environment cannot be moved, so each attempt builds its own, and `name` becomes a link to the
 * first that is whole. An interrupted install is thus never used, and concurrent ones need no lock.
 * @public The tests install their own Python programs with it.
 */
export async function ensureVenv(
  name: string,
  packages: string[],
  options: { python?: string; progress?: Progress; triesUv?: boolean } = {},
): Promise<string> {
  const link = join(cacheFolder(), name);
  if (isUsable(link)) return link;
  const { python = findPython(), progress = () => {} } = options;
  mkdirSync(cacheFolder(), { recursive: true });
  removeAbandoned(name);
  const attempt = `${link}.${process.pid}.${process.hrtime.bigint()}`;
  progress(`Installing ${packages.join(" and ")} into ${link}`);
  try {
    await run(python, ["-m", "venv", attempt], progress);
    const isInstalled = options.triesUv && (await installWithUv(attempt, packages, progress));
    if (!isInstalled) await run(join(attempt, "bin/python"), [...PIP_INSTALL, ...packages], progress);
    if (!isUsable(link)) {
      rmSync(link, { recursive: true, force: true });
      symlinkSync(attempt, link);
    }
  } catch (error) {
    if (!isUsable(link)) throw error;
  } finally {
    if (!isUsable(link) || realpathSync(link) !== realpathSync(attempt)) {
      rmSync(attempt, { recursive: true, force: true });
    }
  }
  return link;
}

/**
 * uv installs the same packages in a tenth of pip's time. It does not read pip's settings, so it is not used
 * where those name an index or a proxy. False means that pip has to do it.
 */
async function installWithUv(venv: string, packages: string[], progress: Progress): Promise<boolean> {
  const python = join(venv, "bin/python");
  const settings = spawnSync(python, ["-m", "pip", "config", "list"], { encoding: "utf8" });
  if (settings.status !== 0 || /^[^=]*(index|proxy)[^=]*=/m.test(settings.stdout)) return false;
  try {
    await run(python, [...PIP_INSTALL, "--only-binary=:all:", UV], progress);
    const flags = ["--no-config", "--no-cache", "--system-certs", "--python", python];
    await run(join(venv, "bin/uv"), ["pip", "install", ...flags, ...packages], progress);
    return true;
  } catch {
    progress("uv could not install them, so pip will. That takes longer.");
    return false;
  }
}

/** False too when the Python that made it has since been removed. */
function isUsable(venv: string): boolean {
  return existsSync(join(venv, "bin/python"));
}

function removeAbandoned(name: string): void {
  for (const entry of readdirSync(cacheFolder())) {
    const pid = entry.startsWith(`${name}.`) && /^(\d+)\.\d+$/.exec(entry.slice(name.length + 1))?.[1];
    if (!pid) continue;
    try {
      process.kill(Number(pid), 0);
    } catch {
      // Another install may have just finished and exited.
      if (isUsable(join(cacheFolder(), name))) return;
      rmSync(join(cacheFolder(), entry), { recursive: true, force: true });
    }
  }
}

/** @public The tests download wheels with it. */
export function findPython(): string {
  const found = PYTHONS.find((name) => spawnSync(name, ["-c", SUPPORTED_PYTHON]).status === 0);
  if (found) return found;
  throw new ShoninError(
    "failed",
    `Hermes needs Python 3.11, 3.12 or 3.13, and none is on PATH (tried ${PYTHONS.join(", ")}).`,
  );
}

function run(command: string, args: string[], progress: Progress): Promise<void> {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"] });
  const stop = () => child.kill();
  process.once("exit", stop);
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      lines.push(line);
      const step =
        /^(Collecting [\w.-]+|Installing collected packages|(Resolved|Installed) \d+ packages)/.exec(
          line,
        )?.[1];
      if (step) progress(step);
    });
  }
  return new Promise((done, fail) => {
    child.once("error", fail).once("close", (code) => {
      process.off("exit", stop);
      if (code === 0) return done();
      fail(
        new ShoninError("failed", `\`${command} ${args.join(" ")}\` failed:\n${lines.slice(-15).join("\n")}`),
      );
    });
  });
}
