// What `connect`, `init` and `doctor` do about ACP. An editor's settings are the person's to change.
import { ACP, ACP_AGENTS } from "../agents/profiles/acp.js";
import { commandLine } from "../agents/quote.js";
import { homeFiles } from "../home/paths.js";
import { findProgram } from "../home/programs.js";
import { readSettings } from "../home/settings.js";
import { error, type Finding, warning } from "../protocol/finding.js";
import { planListing } from "./connect.js";
import { planLauncher } from "./launcher.js";
import type { Plan } from "./plan.js";

/** It writes the launcher that an editor names, and lets the relay start this home's bridge. */
export function planAcp(home: string): Plan {
  return [...planLauncher(home), ...planListing(home, ACP, true)];
}

export function installedAcpAgents(): typeof ACP_AGENTS {
  return ACP_AGENTS.filter(({ id }) => findProgram(id));
}

export function editorAdvice(home: string, asksOnly = false): string {
  const relay = [homeFiles(home).launcher, "acp", "--home", home, ...(asksOnly ? ["--asks-only"] : []), "--"];
  const found = installedAcpAgents().map(({ id, words }) => [findProgram(id) ?? id, ...words]);
  const lines = (found.length > 0 ? found : [["COMMAND"]]).map((words) => commandLine([...relay, ...words]));
  return `In your editor's settings, make this the agent's command: ${lines.join(" or ")}`;
}

/** Whether an editor uses the relay cannot be checked, so this never says that it does. */
export function checkAcp(home: string, asksOnly = false): Finding[] {
  const names = installedAcpAgents().map(({ title }) => title);
  const asks = `Asks of ${names.length > 0 ? names.join(" and ") : "an ACP agent"}`;
  const message = `${asks} arrive only where an editor starts it through \`shonin acp\`, and never from a terminal.`;
  if (!readSettings(home).agents?.includes(ACP))
    return names.length > 0 ? [warning(ACP, message, "Run `shonin connect acp`.")] : [];
  const { launcher } = homeFiles(home);
  return findProgram(launcher)
    ? [warning(ACP, message, editorAdvice(home, asksOnly))]
    : [error(ACP, `${launcher}, by which an editor starts the relay, is gone.`, "Run `shonin connect acp`.")];
}
