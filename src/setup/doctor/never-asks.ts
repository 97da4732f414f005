// Where Hermes runs or blocks a call without any card, whatever Shōnin does.

import { error, type Finding, ok, warning } from "../../protocol/finding.js";
import type { SettingsFile } from "../settings-file.js";
import { EXTRA } from "../setup.js";

/** Hermes trusts these to contain a command. It trusts `docker` only while no folder of the host is mounted. */
const CONTAINER_BACKENDS = ["docker", "singularity", "modal", "daytona", "vercel_sandbox"];
const APPROVING = /^(approve|off|allow|yes)$/i;
const UNATTENDED_MODES = {
  cron_mode: "cron jobs",
  single_query_mode: "`hermes chat -q` and kanban workers",
  unattended_mode: "webhooks and API requests",
};

export function checkWhatNeverAsks(config: SettingsFile, env: SettingsFile, setup: string): Finding[] {
  const findings = [
    ok("one-shot", "`hermes -z` and `--yolo` switch asking off, so their calls raise no card."),
    ...checkBackend(config, env),
  ];
  for (const [key, where] of Object.entries(UNATTENDED_MODES)) {
    if (!APPROVING.test(String(config.get("approvals", key)).trim())) continue;
    const message = `approvals.${key} lets flagged calls of ${where} run without asking.`;
    findings.push(
      warning("unattended", message, `To be asked, run \`hermes config set approvals.${key} deny\`.`),
    );
  }
  if (config.get(...EXTRA, "ask_unattended") !== true) {
    const sources = "Webhooks, cron jobs, `hermes chat -q` and kanban workers";
    findings.push(ok("unattended", `${sources} do not ask you. \`${setup} --ask-unattended\` changes that.`));
  }
  const transport = String(config.get("security", "approval", "transport") || "builtin");
  if (transport.trim().toLowerCase() !== "builtin") {
    const message = `The approval transport "${transport}" takes the asks about commands, so they raise no card.`;
    findings.push(error("transport", message, `Remove security.approval.transport from ${config.path}.`));
  }
  if (config.get("plugins", "isolation") === "host") {
    const message = "plugins.isolation keeps the plugin out of Hermes's process, where it has to run.";
    findings.push(error("plugin-isolated", message, "Run `hermes config set plugins.isolation in_process`."));
  }
  return findings;
}

export function checkBackend(config: SettingsFile, env: SettingsFile): Finding[] {
  const backend = String(config.get("terminal", "backend") ?? env.get("TERMINAL_ENV") ?? "local");
  if (!CONTAINER_BACKENDS.includes(backend.trim().toLowerCase())) return [];
  const unless = /docker/i.test(backend) ? ", unless a folder of this host is mounted there" : "";
  return [
    warning(
      "terminal-backend",
      `Hermes runs commands in the ${backend} backend, and asks nothing about them${unless}.`,
      "To be asked about each one, run `shonin setup --gate terminal,execute_code`.",
    ),
  ];
}
