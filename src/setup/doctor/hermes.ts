// What can be learnt from a Hermes home on this host, whether or not its gateway runs.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { readJsonIfPresent } from "../../home/files.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";
import { hermesCommand, profileOf, readConfig, rootOf } from "../hermes-home.js";
import { isPluginCurrent, pluginFolder } from "../plugin-folder.js";
import { SettingsFile } from "../settings-file.js";
import { EXTRA, HERMES_DEFAULT_TIMEOUT_SECONDS } from "../setup.js";
import { checkApprovals } from "./approvals.js";
import { checkWhatNeverAsks } from "./never-asks.js";

interface GatewayState {
  pid?: number;
  gateway_state?: string;
  served_profiles?: string[];
  platforms?: Record<string, { state?: string; error_message?: string | null }>;
}

export function checkHermes(hermesHome: string, home: string): Finding[] {
  const config = readConfig(hermesHome);
  const env = new SettingsFile(join(hermesHome, ".env"), "env");
  const setup = setupCommand(hermesHome);
  const fix = `Run \`${setup}\`, then \`${hermesCommand(hermesHome, "gateway restart")}\`.`;
  if (!existsSync(pluginFolder(hermesHome))) {
    return [error("plugin-installed", `The plugin is not installed in ${hermesHome}.`, fix)];
  }
  const mode = config.get("approvals", "mode") ?? "smart";
  const timeout = config.get("approvals", "timeout");
  const timeoutSeconds = Number(timeout ?? HERMES_DEFAULT_TIMEOUT_SECONDS);
  const findings = [
    isPluginCurrent(hermesHome)
      ? ok("plugin-installed", `The plugin is installed in ${hermesHome}.`)
      : warning("plugin-installed", `The plugin in ${hermesHome} differs from this release's.`, fix),
    checkEnabled(config, fix),
    ...checkBridgeSettings(config, home, fix),
    ...checkApprovals(
      { mode: mode === false ? "off" : String(mode), timeoutSeconds },
      setup,
      timeout == null,
    ),
    ...checkWhatNeverAsks(config, env, setup),
    checkLoaded(hermesHome),
  ];
  if (/^(1|true|yes|on)$/i.test(String(env.get("HERMES_YOLO_MODE")))) {
    const remove = `Remove it from ${env.path}, and restart the gateway.`;
    findings.push(error("approvals-on", "HERMES_YOLO_MODE is set, so Hermes asks nothing.", remove));
  }
  return findings;
}

function setupCommand(hermesHome: string): string {
  const profile = profileOf(hermesHome);
  return profile ? `shonin setup --profile ${profile}` : "shonin setup";
}

function checkEnabled(config: SettingsFile, fix: string): Finding {
  const lists = (key: string) => {
    const names = config.get("plugins", key);
    return Array.isArray(names) && names.includes("shonin");
  };
  const obstacle =
    (!lists("enabled") && "it is not in plugins.enabled") ||
    (lists("disabled") && "it is in plugins.disabled") ||
    (config.get("platforms", "shonin", "enabled") === false && "platforms.shonin.enabled is false");
  if (!obstacle) return ok("plugin-enabled", "The plugin is enabled.");
  return error("plugin-enabled", `The plugin is off in ${config.path}: ${obstacle}.`, fix);
}

/** Whether the plugin can start the bridge, and whether that is the bridge which our commands look for. */
function checkBridgeSettings(config: SettingsFile, home: string, fix: string): Finding[] {
  if (config.get(...EXTRA, "url")) return [];
  const command = config.get(...EXTRA, "command");
  const gone = (Array.isArray(command) ? command : []).filter(
    (part) => String(part).startsWith("/") && !existsSync(part),
  );
  const findings = gone.map((path) =>
    warning("bridge-command", `The plugin starts the bridge with ${path}, which has moved.`, fix),
  );
  const theirs = config.get(...EXTRA, "home");
  if (typeof theirs === "string" && resolve(theirs) !== home) {
    const message = `The plugin uses the bridge in ${theirs}, and this command the one in ${home}.`;
    findings.push(
      error("bridge-home", message, `Set SHONIN_HOME to ${theirs}, or move the plugin here: ${fix}`),
    );
  }
  return findings;
}

function checkLoaded(hermesHome: string): Finding {
  const state = runningGateway(hermesHome);
  if (!state) {
    if (runningGateway(rootOf(hermesHome))?.served_profiles?.includes(profileOf(hermesHome) ?? "")) {
      return ok("plugin-loaded", "The default profile's gateway serves this profile.");
    }
    const start = `Run \`${hermesCommand(hermesHome, "gateway start")}\`, or \`gateway run\` for the foreground.`;
    return error(
      "plugin-loaded",
      "The Hermes gateway is not running. Only the asks of its CLI, its TUI and `chat -q` can arrive.",
      start,
    );
  }
  const platform = state.platforms?.shonin;
  if (platform?.state === "connected")
    return ok("plugin-loaded", "The gateway runs, and has loaded the plugin.");
  return error(
    "plugin-loaded",
    `The gateway runs without the plugin${platform?.error_message ? `: ${platform.error_message}` : "."}`,
    `Run \`${hermesCommand(hermesHome, "gateway restart")}\`. If that does not help, look for "shonin" in ${join(hermesHome, "logs/errors.log")}.`,
  );
}

function runningGateway(hermesHome: string): GatewayState | null {
  const state = readJsonIfPresent<GatewayState>(join(hermesHome, "gateway_state.json"));
  if (!state?.pid || state.gateway_state === "stopped") return null;
  try {
    process.kill(state.pid, 0);
    return state;
  } catch (cause) {
    return (cause as NodeJS.ErrnoException).code === "EPERM" ? state : null;
  }
}
