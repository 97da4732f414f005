// Pinned npm packages that only tests use, and that are too large for package.json.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../dist/cli/demo/hermes-install.js";

const PINS = {
  gemini: "@google/gemini-cli@0.72.0",
  "claude-acp": "@agentclientprotocol/claude-agent-acp@0.117.1",
  "codex-acp": "@agentclientprotocol/codex-acp@2.13.0",
  "claude-sdk": "@anthropic-ai/claude-agent-sdk@0.3.358",
  "ai-sdk": "ai@7.1.5",
};

function folderOf(name) {
  return join(cacheFolder(), `${name}-${PINS[name].split("@").at(-1)}`);
}

/** The node_modules folder that holds this pin. */
export function modulesOf(name) {
  const path = join(folderOf(name), "node_modules");
  if (!existsSync(path)) throw new Error(`${path} is missing. Run the prepare.mjs beside this test.`);
  return path;
}

/** Optional packages are left out: they are copies of Claude Code, which the tests have already, and native extras. */
export function install(name) {
  const folder = folderOf(name);
  if (existsSync(folder)) return;
  console.error(`Installing ${PINS[name]} into ${folder}`);
  mkdirSync(cacheFolder(), { recursive: true });
  // The folder appears whole or not at all.
  const draft = mkdtempSync(`${folder}.draft-`);
  try {
    const flags = ["--no-audit", "--no-fund", "--loglevel=error", "--ignore-scripts", "--omit=optional"];
    execFileSync("npm", ["install", "--prefix", draft, ...flags, PINS[name]], { stdio: ["ignore", 2, 2] });
    renameSync(draft, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
