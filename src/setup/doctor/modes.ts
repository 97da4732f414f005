import { statSync } from "node:fs";
import { homeFiles } from "../../home/paths.js";
import { type Finding, ok, warning } from "../../protocol/finding.js";

/** Keys and tokens must be readable by their owner alone. */
export function checkModes(home: string, otherSecrets: string[]): Finding[] {
  const { database, hostToken, sourceToken, device, chats } = homeFiles(home);
  const findings = [home, database, hostToken, sourceToken, device, chats, ...otherSecrets].flatMap(
    (path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats || (stats.mode & 0o077) === 0) return [];
      const message = `${path} is open to other users (mode ${(stats.mode & 0o777).toString(8)}).`;
      const quoted = `'${path.replaceAll("'", "'\\''")}'`;
      return warning("file-modes", message, `Run \`chmod ${stats.isDirectory() ? 700 : 600} ${quoted}\`.`);
    },
  );
  return findings.length > 0 ? findings : [ok("file-modes", "Keys and tokens are private.")];
}
