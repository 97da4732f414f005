// `shonin setup`: the plugin, Hermes's settings for it, and the bridge's own.
import { join, resolve } from "node:path";
import { cliPath } from "../home/paths.js";
import { ShoninError } from "../protocol/errors.js";
import { planApiServer } from "./api-server.js";
import { type ListenOptions, planBridgeSettings } from "./bridge-settings.js";
import { planEdits } from "./edit-file.js";
import { ownerFor, readConfig, requireHermesHome } from "./hermes-home.js";
import { applyPlan, type Plan } from "./plan.js";
import { planPlugin } from "./plugin-folder.js";
import { readRecord } from "./record.js";
import type { Edit, SettingsFile } from "./settings-file.js";
import { readBytes } from "./text-file.js";

/** Long enough to notice a notification, unlock a phone and read the call. */
const TIMEOUT_SECONDS = 600;
/** The shortest default of any release. */
export const HERMES_DEFAULT_TIMEOUT_SECONDS = 60;
export const EXTRA = ["platforms", "shonin", "extra"];
const TIMEOUT = ["approvals", "timeout"];

/** An option that is absent keeps its earlier value; `false` switches it off. */
export interface SetupOptions extends ListenOptions {
  hermesHome: string;
  shoninHome: string;
  keepTimeout?: boolean;
  gate?: string[] | false;
  answerEverywhere?: boolean;
  /** Returns to the default, which lies between `answerEverywhere` and its opposite. */
  answerWhereSafe?: true;
  askUnattended?: boolean;
  /** Hermes then sends nothing but its asks, and what is said in the chats and runs that Shōnin follows. */
  asksOnly?: boolean;
  /** A bridge that the plugin does not start: on another host, or under another user. */
  bridgeUrl?: string | false;
  tokenFile?: string;
  apiUrl?: string | false;
}

export async function planSetup(given: SetupOptions): Promise<Plan> {
  const options = { ...given, hermesHome: resolve(given.hermesHome), shoninHome: resolve(given.shoninHome) };
  const { hermesHome, shoninHome: home } = options;
  requireHermesHome(hermesHome);
  const owner = ownerFor(hermesHome);
  const path = join(hermesHome, "config.yaml");
  const edits = (theirs: SettingsFile, current: SettingsFile): Edit[] => [
    { at: ["plugins", "enabled"], add: "shonin" },
    { at: ["plugins", "disabled"], drop: "shonin" },
    { at: ["platforms", "shonin", "enabled"], set: true },
    ...Object.entries(pluginSettings(options, current)).map(([key, set]) => ({ at: [...EXTRA, key], set })),
    ...timeoutEdits(options, theirs, current),
  ];
  return [
    ...planBridgeSettings(home, options),
    ...planPlugin(home, owner, hermesHome),
    ...(await planApiServer(home, hermesHome, readConfig(hermesHome))),
    // Last, since this is what makes Hermes load the rest.
    ...planEdits({ home, owner, path, format: "yaml", edits }).map((change) => ({
      ...change,
      summary: change.summary.flatMap(explained),
    })),
  ];
}

export async function applySetup(options: SetupOptions): Promise<void> {
  applyPlan(await planSetup(options));
}

/** These settings change what Hermes does, which their names alone do not say. */
const MEANINGS = {
  send_sessions:
    "The prompts, replies and tool calls of every Hermes conversation, and the output of the calls that you allow, " +
    "will be sent to the bridge and your devices, with secrets masked. `shonin setup --asks-only` switches this off.",
  ask_unattended:
    "Webhooks, cron jobs, `hermes chat -q` and kanban workers will wait for your answer where Hermes would " +
    "block a call. `shonin setup --no-ask-unattended` switches this off.",
  answer_where_safe:
    "A device can answer the asks of Telegram, and of chat platforms without buttons. " +
    "`shonin setup --no-answer-everywhere` switches this off.",
};

function explained(line: string): string[] {
  const [, meaning] = Object.entries(MEANINGS).find(([key]) => RegExp(`\\.${key}: .*true$`).test(line)) ?? [];
  return meaning && !line.startsWith("-") ? [line, `  ${meaning}`] : [line];
}

function pluginSettings(options: SetupOptions, current: SettingsFile): Record<string, unknown> {
  const choose = (option: unknown, key: string) => (option ?? current.get(...EXTRA, key)) || undefined;
  const onByDefault = (option: unknown, key: string) => option ?? current.get(...EXTRA, key) ?? true;
  const url = choose(options.bridgeUrl, "url");
  const tokenFile = choose(options.tokenFile && resolve(options.tokenFile), "token_file");
  if (!url && (options.tokenFile || options.apiUrl)) {
    throw new ShoninError("usage", "--token-file and --api-url go with --bridge-url.");
  }
  if (url && !tokenFile) {
    const issue = "shonin credentials issue hermes --role source --out FILE";
    throw new ShoninError(
      "usage",
      `--bridge-url needs --token-file. On the bridge's host, run \`${issue}\`.`,
    );
  }
  if (options.tokenFile && !readBytes(options.tokenFile)?.toString().trim()) {
    throw new ShoninError("failed", `The token file ${options.tokenFile} is missing or empty.`);
  }
  const { port, httpsPort, publicUrl, lan, tlsCert } = options;
  if (url && (port !== undefined || httpsPort !== undefined || publicUrl || lan || tlsCert)) {
    throw new ShoninError(
      "usage",
      `The bridge is at ${url}. Give its port and address to \`shonin serve\` there.`,
    );
  }
  return {
    home: url ? undefined : options.shoninHome,
    command: url ? undefined : [process.execPath, cliPath],
    url,
    token_file: url && tokenFile,
    api_url: url && choose(options.apiUrl, "api_url"),
    gate: choose(options.gate, "gate") ?? [],
    answer_everywhere:
      !options.answerWhereSafe && (choose(options.answerEverywhere, "answer_everywhere") ?? false),
    answer_where_safe: onByDefault(options.answerWhereSafe ?? options.answerEverywhere, "answer_where_safe"),
    ask_unattended: onByDefault(options.askUnattended, "ask_unattended"),
    send_sessions: onByDefault(
      options.asksOnly === undefined ? undefined : !options.asksOnly,
      "send_sessions",
    ),
  };
}

/** A later setup leaves the timeout as it stands, whether that was our choice or the person's. */
function timeoutEdits(options: SetupOptions, theirs: SettingsFile, current: SettingsFile): Edit[] {
  const seconds = (file: SettingsFile) => Number(file.get(...TIMEOUT) ?? HERMES_DEFAULT_TIMEOUT_SECONDS);
  const setUpBefore = current.path in readRecord(options.shoninHome);
  const keep = options.keepTimeout ?? (setUpBefore && seconds(current) === seconds(theirs));
  return keep || seconds(theirs) >= TIMEOUT_SECONDS ? [] : [{ at: TIMEOUT, set: TIMEOUT_SECONDS }];
}
