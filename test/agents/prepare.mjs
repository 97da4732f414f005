// Installs the pinned Claude Code and Codex into the cache. It does nothing when they are there.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../dist/cli/demo/hermes-install.js";

const pins = JSON.parse(readFileSync(new URL("pins.json", import.meta.url), "utf8"));

for (const [name, { package: packageName, version }] of Object.entries(pins)) {
  const folder = join(cacheFolder(), `${name}-${version}`);
  if (existsSync(folder)) continue;
  console.error(`Installing ${packageName}@${version} into ${folder}`);
  mkdirSync(cacheFolder(), { recursive: true });
  // The folder appears whole or not at all, so two runs at once cannot spoil each other's.
  const draft = mkdtempSync(`${folder}.draft-`);
  try {
    const flags = ["--no-audit", "--no-fund", "--loglevel=error", "--ignore-scripts=false"];
    execFileSync("npm", ["install", "--prefix", draft, ...flags, `${packageName}@${version}`], {
      cwd: draft,
      stdio: ["ignore", 2, 2],
    });
    execFileSync(join(draft, "node_modules/.bin", name), ["--version"], {
      env: { PATH: process.env.PATH, HOME: draft },
      stdio: "pipe",
    });
    renameSync(draft, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
