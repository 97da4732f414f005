import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { Argument, type Command } from "commander";
import { type Rule, type RuleTerms, type ShoninClient, ShoninError } from "../../client/index.js";
import { deviceAccess, withBridge } from "../../home/access.js";
import { define, duration } from "../define.js";
import { describeGrant, listOr } from "../describe.js";
import { describePreview, describeRule } from "../describe-rules.js";
import { wholeId } from "../ids.js";
import { confirm, type JsonOption, note, print } from "../output.js";

interface RuleOptions extends JsonOption, Omit<RuleTerms, "action" | "seconds"> {
  yes?: boolean;
  for?: number;
}

export function addRuleCommands(program: Command): void {
  const command = (parent: Command, ...rest: [string, string, string]): Command =>
    define(parent, ...rest).option("--yes", "do not ask for confirmation");
  const limited = (each: Command): Command =>
    each
      .option("--folder <dir>", "only in this folder; everywhere unless given", folder)
      .option("--agent <name>", "only for this agent or source", trimmed)
      .option("--for <time>", "only for this long, such as 2h or 7d", duration);

  const rules = command(program, "rules", "List the rules in force, oldest first.", "shonin rules");
  rules.action(async (options: JsonOption) => {
    const book = await withBridge(deviceAccess(), (client) => client.call("rules.list", {}));
    if (book.paused) note("Shōnin is paused, so no rule allows anything. `shonin resume` ends the pause.");
    for (const id of book.unreadable) {
      note(
        `The rule ${id} cannot be read, so nothing is allowed unasked. Run \`shonin rules remove ${id}\`.`,
      );
    }
    print(
      options,
      book.rules,
      listOr("No rule is in force. `shonin rules starter` offers a first set.", describeRule),
    );
  });

  limited(command(rules, "add", "Make a rule.", 'shonin rules add allow --command "npm test" --folder .'))
    .addArgument(new Argument("<action>", "what the rule does").choices(["allow", "ask", "deny"]))
    .option("--command <words>", "commands that start with these words", trimmed)
    .option("--path <glob>", "files that fit this glob", trimmed)
    .option("--domain <host>", "requests to this host", trimmed)
    .option("--tool <name>", "calls of this tool", trimmed)
    .option("--reason <text>", "what the agent is told with a denial", trimmed)
    .option("--only-low", "allow only what is low risk")
    .option("--only-plain", "leave out the command's riskier forms, such as a push to main")
    .option("--outside-sandbox", "also allow calls that leave the agent's sandbox")
    .option("--unattended", "also allow calls of Hermes's jobs, webhooks, workers and API requests")
    .action((action: RuleTerms["action"], _: unknown, own: Command) =>
      add({ action }, own.optsWithGlobals()),
    );

  limited(
    command(rules, "starter", "Turn on the built-in rules for everyday work.", "shonin rules starter"),
  ).action((_: unknown, own: Command) => add({ action: "allow", starter: true }, own.optsWithGlobals()));

  command(rules, "remove <id>", "Remove a rule, at once.", "shonin rules remove r-5b1e0c77a9d2").action(
    async (typed: string, _: unknown, own: Command) => {
      const id = await withBridge(deviceAccess(), async (client) => {
        const book = await client.call("rules.list", {});
        const id = wholeId(typed, [...book.rules, ...book.unreadable.map((id) => ({ id }))]);
        await client.changeRules({ op: "remove", id });
        return id;
      });
      print(own.optsWithGlobals(), { id, removed: true }, () => `Removed ${id}.`);
    },
  );

  command(
    rules,
    "check <command>",
    "Say what the rules would do with a command. It runs nothing.",
    'shonin rules check "git push"',
  )
    .option("--folder <dir>", "where it would run; here unless given", folder)
    .option("--agent <name>", "the agent that would ask", trimmed)
    .action(async (script: string, _: unknown, own: Command) =>
      (await import("../check-rules.js")).checkRules(script, own.optsWithGlobals()),
    );

  command(program, "pause", "Make every call ask, until you resume.", "shonin pause").action(pause);
  command(program, "resume", "End a pause.", "shonin resume").action(async (options: JsonOption) => {
    await withBridge(deviceAccess(), (client) => client.changeRules({ op: "resume" }));
    print(options, { paused: false }, () => "Resumed. Rules and grants allow calls again.");
  });
}

/** Shows what the rules would cover and would have done, and saves them if the person agrees. */
export async function saveRules(
  client: ShoninClient,
  rules: RuleTerms[],
  options: { yes?: boolean },
): Promise<Rule[]> {
  await confirm(describePreview(await client.call("rules.preview", { rules }), rules), options);
  return (await client.changeRules({ op: "add", rules })).added;
}

async function add(terms: RuleTerms, options: RuleOptions): Promise<void> {
  const { json, yes, for: seconds, ...given } = options;
  const empty = Object.entries(given).find(([, value]) => value === "");
  if (empty) throw new ShoninError("usage", `--${empty[0]} cannot be empty.`);
  const [rule] = await withBridge(deviceAccess(), (client) =>
    saveRules(client, [{ ...terms, ...given, seconds }], { yes }),
  );
  print({ json }, rule, () => `Saved as ${rule?.id}.`);
}

function pause(options: JsonOption): Promise<void> {
  return withBridge(deviceAccess(), async (client) => {
    await client.changeRules({ op: "pause" });
    const { grants: all, unreachable } = await client.call("grants.list", {});
    const grants = all.filter(({ heldBy }) => heldBy === "source");
    const lines = [
      "Paused. No rule, supervisor or grant in the bridge allows anything until `shonin resume`.",
      ...(grants.length > 0
        ? [
            "Hermes holds these grants itself, so they still apply. To end one, run `shonin grants revoke ID`.",
          ]
        : []),
      ...grants.map(describeGrant),
      ...unreachable.map((name) => `The gateway ${name} is not linked. It may hold grants that still apply.`),
    ];
    print(options, { paused: true, grants, unreachable }, () => lines.join("\n"));
  });
}

function trimmed(value: string): string {
  return value.trim();
}

/** Calls are compared by where they really are, so a folder that is a link is followed. */
function folder(value: string): string {
  const path = resolve(value.trim().replace(/^~(?=\/|$)/, homedir));
  return existsSync(path) ? realpathSync(path) : path;
}
