import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { packageRoot } from "../home/paths.js";
import { missingFolder, removeMadeFolders } from "./folders.js";
import type { Plan } from "./plan.js";
import { type Entry, record } from "./record.js";

const packaged = join(packageRoot, "plugin");
const isSource = (name: string) => !/(^|\/)(__pycache__|\.[^/]*)$/.test(name);

export function pluginFolder(hermesHome: string): string {
  return join(hermesHome, "plugins/shonin");
}

/** Whether the installed plugin is the one in this package. */
export function isPluginCurrent(hermesHome: string): boolean {
  const path = pluginFolder(hermesHome);
  return existsSync(path) && isDeepStrictEqual(contents(path), contents(packaged));
}

/** A copy that Hermes installed is brought up to date, but stays Hermes's to remove. */
export function planPlugin(home: string, owner: string, hermesHome: string): Plan {
  if (isPluginCurrent(hermesHome)) return [];
  const path = pluginFolder(hermesHome);
  const present = existsSync(path);
  const apply = () => {
    if (!present) record(home, path, { kind: "folder", owner, madeFolder: missingFolder(path) });
    // Copied outside `plugins/`, so that Hermes never loads half of it.
    const draft = join(hermesHome, ".shonin-plugin.tmp");
    rmSync(draft, { recursive: true, force: true });
    cpSync(packaged, draft, { recursive: true, filter: isSource });
    rmSync(path, { recursive: true, force: true });
    mkdirSync(dirname(path), { recursive: true });
    renameSync(draft, path);
  };
  return [{ path, summary: [present ? "~ replace the plugin with this version" : "+ the plugin"], apply }];
}

export function planPluginRemoval(home: string, path: string, { madeFolder }: Entry): Plan {
  const apply = () => {
    rmSync(path, { recursive: true, force: true });
    removeMadeFolders(path, madeFolder);
    record(home, path, undefined);
  };
  return [{ path, summary: ["- the plugin"], apply }];
}

function contents(folder: string): Record<string, unknown> {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => isSource(name));
  return Object.fromEntries(
    entries.map((entry) => {
      const path = join(folder, entry.name);
      return [entry.name, entry.isDirectory() ? contents(path) : readFileSync(path)];
    }),
  );
}
