import { type Command, Option } from "commander";
import { type Activity, ShoninError, type Status } from "../../client/index.js";
import { BRIDGE_WAIT_MS, deviceAccess, withBridge } from "../../home/access.js";
import { define } from "../define.js";
import { listOr } from "../describe.js";
import { type JsonOption, print } from "../output.js";
import { stopSession } from "./sessions.js";

interface ChatOptions extends JsonOption {
  gateway?: string;
  conversation?: string;
}

const GATEWAY = ["--gateway <name>", "which gateway, when several are linked"] as const;
const CONVERSATION = ["--conversation <name>", "a chat other than this device's own"] as const;

export function addConversationCommands(program: Command): void {
  define(
    program,
    "status",
    "Show the gateways, the recent runs and how many asks wait.",
    "shonin status --json",
  ).action(async (options: JsonOption) => {
    print(options, await withBridge(deviceAccess(), (client) => client.call("status", {})), describeStatus);
  });

  define(program, "send <text>", "Start a chat turn.", 'shonin send "Clean up the build folder"')
    .option(...CONVERSATION)
    .option(...GATEWAY)
    .action(async (text: string, options: ChatOptions) => {
      const { gateway, conversation } = options;
      const sent = await withBridge(
        deviceAccess(),
        (client) => client.call("chat.send", { text, gateway, conversation }),
        BRIDGE_WAIT_MS,
      );
      print(options, sent, () => "Sent. `shonin replies` shows the conversation.");
    });

  define(
    program,
    "run <text>",
    "Start a run through Hermes's /v1/runs.",
    'shonin run "Rotate the logs" --json',
  )
    .option(...GATEWAY)
    .action(async (text: string, { gateway, ...options }: ChatOptions) => {
      const run = await withBridge(
        deviceAccess(),
        (client) => client.call("runs.start", { text, gateway }),
        BRIDGE_WAIT_MS,
      );
      print(options, run, ({ runId }) => runId);
    });

  define(
    program,
    "replies [run]",
    "Show what was recently said and done in a chat or a run.",
    "shonin replies",
  )
    .option(...CONVERSATION)
    .option(...GATEWAY)
    .action(async (run: string | undefined, options: ChatOptions) => {
      const activity = await inConversation("conversation.activity", run, options);
      print(options, activity, listOr("Nothing has been said yet.", describeActivity));
    });

  define(
    program,
    "stop [run]",
    "Stop the turn of a chat, a run or any session.",
    "shonin stop --session claude:5b1e",
  )
    .addOption(
      new Option("--session <id>", "a session, as `shonin sessions` lists it").conflicts([
        "conversation",
        "gateway",
      ]),
    )
    .option("--yes", "do not ask for confirmation")
    .option(...CONVERSATION)
    .option(...GATEWAY)
    .action(async (run: string | undefined, options: ChatOptions & { session?: string }) => {
      if (options.session !== undefined && run)
        throw new ShoninError("usage", "Give a run or --session, but not both.");
      if (options.session !== undefined) return stopSession(options.session, options);
      print(options, await inConversation("conversation.stop", run, options), () => "Stopped.");
    });
}

function inConversation<M extends "conversation.activity" | "conversation.stop">(
  method: M,
  run: string | undefined,
  { gateway, conversation }: ChatOptions,
) {
  return withBridge(deviceAccess(), async (client) => {
    const found = run
      ? (await client.call("status", {})).runs.find(({ runId }) => runId === run)
      : await client.call("chat.open", { gateway, conversation });
    if (!found) throw new ShoninError("not_found", "The bridge knows no run with that id.");
    return client.call(method, { conversation: found.conversation } as never);
  });
}

function describeStatus({ gateways, runs, waiting }: Status): string {
  return [
    ...(gateways.length === 0 ? ["No gateway has linked."] : []),
    ...gateways.flatMap(({ name, linked, problems }) => [
      `gateway ${name}: ${linked ? "linked" : "not linked"}`,
      ...problems.map((problem) => `  ! ${problem}`),
    ]),
    ...runs.slice(-10).map(({ runId, status }) => `${runId}  ${status}`),
    `${waiting} waiting`,
  ].join("\n");
}

function describeActivity({ kind, tool, text }: Activity): string {
  const label = kind === "said" ? "you" : kind === "reply" ? "agent" : `· ${kind.replace("_", " ")}`;
  const body = [tool, text].filter(Boolean).join(" ").replaceAll("\n", "\n    ");
  return body ? `${label}: ${body}` : label;
}
