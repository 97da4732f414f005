import { statSync } from "node:fs";
import { homeFiles } from "../../home/paths.js";
import { type Finding, warning } from "../../protocol/finding.js";

const LARGE_BYTES = 1e9;

export function checkSize(home: string): Finding[] {
  const { database, settings } = homeFiles(home);
  const size = statSync(database, { throwIfNoEntry: false })?.size ?? 0;
  if (size < LARGE_BYTES) return [];
  const fix =
    `Run \`shonin log prune --before 90d\`, or set pruneAfterDays in ${settings}. ` +
    "If the file stays large, put a copy from `shonin backup` in its place.";
  return [warning("database-size", `The database ${database} takes ${(size / 1e9).toFixed(1)} GB.`, fix)];
}
