// SHONIN_HOME/bin/shonin, which hooks and the service name. Its path never changes, though Node's and ours may.
import { commandLine } from "../agents/quote.js";
import { readIfPresent, writeAtomically } from "../home/files.js";
import { cliPath, homeFiles } from "../home/paths.js";
import type { Plan } from "./plan.js";

/** An agent's or a service's PATH may be bare, so the usual homes of Node and of npm's global programs are searched too. */
const USUAL_FOLDERS =
  "/usr/local/bin /usr/bin /opt/homebrew/bin ~/.local/bin ~/.npm-global/bin ~/.volta/bin " +
  "~/.nvm/versions/node/*/bin ~/.local/share/fnm/node-versions/*/installation/bin ~/.hermes/node/bin";

const IS_NEW_ENOUGH =
  'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2019 ? 1 : 0)';

export function planLauncher(home: string): Plan {
  const path = homeFiles(home).launcher;
  const [old, text] = [readIfPresent(path), launcherText()];
  if (old === text) return [];
  const summary = [
    `${old === null ? "+" : "~"} a script that starts this copy of Shōnin, also after Node has moved`,
  ];
  return [{ path, summary, apply: () => writeAtomically(path, text, 0o700) }];
}

/** It exits with 1 if it finds nothing, since an agent may take 2 for a denial. */
function launcherText(): string {
  return `#!/bin/sh
# Starts Shōnin. \`shonin connect\` and \`shonin service install\` write this file.
node=${commandLine([process.execPath])}
cli=${commandLine([cliPath])}
[ "$1" = hook ] && [ -f "\${cli%/*}/hook.cjs" ] && cli=\${cli%/*}/hook.cjs
[ -x "$node" ] && [ -f "$cli" ] && exec "$node" "$cli" "$@"

# One of them has moved. A relative folder in PATH is skipped, since the agent could have written to it.
is_new_enough() { "$1" -e ${commandLine([IS_NEW_ENOUGH])} </dev/null >/dev/null 2>&1; }
program=
IFS=:
for folder in $PATH ${USUAL_FOLDERS}; do
  case $folder in /*) ;; *) continue ;; esac
  [ ! -x "$node" ] && is_new_enough "$folder/node" && node=$folder/node
  [ -z "$program" ] && [ -x "$folder/shonin" ] && [ ! "$folder/shonin" -ef "$0" ] && program=$folder/shonin
done
[ -x "$node" ] || { echo "shonin: cannot find Node 20.19 or later. Install it." >&2; exit 1; }
[ -f "$cli" ] && exec "$node" "$cli" "$@"
[ -n "$program" ] && PATH=\${node%/*}:$PATH exec "$program" "$@"
echo "shonin: $cli is gone. Install Shōnin again, and run \\\`shonin init\\\`." >&2
exit 1
`;
}
