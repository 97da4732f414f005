// Takes back what `setup` and `connect` recorded. The log and the paired devices stay.
import { homeFiles } from "../home/paths.js";
import { readSettings, updateSettings } from "../home/settings.js";
import { planEdits } from "./edit-file.js";
import { differences, type Plan } from "./plan.js";
import { planPluginRemoval } from "./plugin-folder.js";
import { readRecord } from "./record.js";

/** Plans the undoing of every change whose owner is chosen, the latest first. */
export function planUndo(home: string, chosen: (owner: string) => boolean): Plan {
  const files = Object.entries(readRecord(home))
    .filter(([, { owner }]) => chosen(owner))
    .reverse()
    .flatMap(([path, entry]) =>
      entry.kind === "folder"
        ? planPluginRemoval(home, path, entry)
        : planEdits({ home, owner: entry.owner, path, format: entry.format, edits: () => [] }),
    );

  const { agents = [] } = readSettings(home);
  const staying = agents.filter((name) => !chosen(`agent:${name}`));
  if (staying.length === agents.length) return files;
  const apply = () => updateSettings(home, { agents: staying.length > 0 ? staying : undefined });
  return [
    ...files,
    { path: homeFiles(home).settings, summary: differences({ agents }, { agents: staying }), apply },
  ];
}

/** Every HERMES_HOME that `setup` has changed. */
export function hermesHomesSetUp(home: string): string[] {
  const owners = new Set(Object.values(readRecord(home)).map(({ owner }) => owner));
  return [...owners].flatMap((owner) => /^hermes:(.*)$/s.exec(owner)?.slice(1) ?? []);
}
