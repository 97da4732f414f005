import { type Command, Option } from "commander";
import { type Ask, type Decision, type ShoninClient, ShoninError } from "../../client/index.js";
import { deviceAccess, withBridge } from "../../home/access.js";
import { define, duration, wholeNumber } from "../define.js";
import { describeAsk, inLanguage, listOr, outcomeOf } from "../describe.js";
import { confirm, type JsonOption, note, print } from "../output.js";
import { saveRules } from "./rules.js";

interface DecideOptions extends JsonOption {
  all?: boolean;
  yes?: boolean;
}

interface AllowOptions extends DecideOptions {
  scope: "once" | "session" | "always";
  exact?: true | number;
  digest?: string;
  rule?: true | number;
}

const ALL = "every waiting ask of the same conversation";

export function addAskCommands(program: Command): void {
  define(program, "asks", "List the waiting asks, oldest first.", "shonin asks --json")
    .option("--strict", "escape all that is not printable ASCII")
    .action(async (options: JsonOption & { strict?: boolean }) => {
      const asks = await withBridge(deviceAccess(), (client) => client.call("asks.list", {}));
      print(
        options,
        asks,
        listOr("Nothing is waiting.", (ask) => describeAsk(ask, options), "\n\n"),
      );
    });

  define(program, "show <id>", "Show one ask, open or closed.", "shonin show a7-1f3c9e02")
    .option("--strict", "escape all that is not printable ASCII")
    .action(async (id: string, options: JsonOption & { strict?: boolean }) => {
      const ask = await withBridge(deviceAccess(), (client) => client.call("asks.get", { id }));
      print(options, ask, () => describeAsk(ask, options));
    });

  define(
    program,
    "allow <id>",
    "Allow an ask, and wait for the agent to confirm.",
    "shonin allow a7-1f3c9e02",
  )
    .addOption(
      new Option("--scope <scope>", "how long it holds")
        .choices(["once", "session", "always"])
        .default("once"),
    )
    .addOption(
      new Option(
        "--exact [time]",
        "also allow this exact call again: in this conversation, or for a time such as 2h",
      )
        .argParser(duration)
        .conflicts("scope"),
    )
    .addOption(
      new Option("--digest <digest>", "refuse unless this is the digest of what is shown").conflicts("all"),
    )
    .addOption(
      new Option("--rule [n]", "also save the ask's first suggested rule, or suggestion N")
        .argParser(wholeNumber(1, 100))
        .conflicts(["scope", "exact", "all"]),
    )
    .option("--all", `allow ${ALL}`)
    .option("--yes", "confirm `always`, --rule or --all")
    .action((id: string, options: AllowOptions) => {
      const { scope, exact, digest, rule } = options;
      if (rule) return allowWithRule(id, rule === true ? 1 : rule, options);
      const grant: Decision["grant"] =
        exact === true ? { scope: "conversation" } : exact ? { scope: "time", seconds: exact } : undefined;
      return decide(id, { choice: scope, grant }, options, digest);
    });

  define(
    program,
    "deny <id>",
    "Deny an ask. The turn goes on without the tool.",
    'shonin deny a7-1f3c9e02 --reason "Use git clean"',
  )
    .option("--reason <text>", "what the agent is told")
    .option("--all", `deny ${ALL}`)
    .option("--yes", "confirm --all")
    .action((id: string, options: DecideOptions & { reason?: string }) =>
      decide(id, { choice: "deny", text: options.reason }, options),
    );

  define(
    program,
    "answer <id> <text>",
    "Answer a question, in words or by an option's number.",
    "shonin answer a8-77b0c4d1 2",
  )
    .option("--own-words", "send the text as it is, even if it is an option's number")
    .action((id: string, text: string, options: JsonOption & { ownWords?: boolean }) =>
      decide(id, { choice: "answer", text, option: options.ownWords ? null : undefined }, options),
    );

  define(
    program,
    "hand-back <id>",
    "Leave an ask to the agent's own prompt.",
    "shonin hand-back a9-5e21aa30",
  ).action((id: string, options: JsonOption) => decide(id, { choice: "hand_back" }, options));

  define(
    program,
    "retry <id>",
    "Allow a call that expired, once, and have the agent make it again.",
    "shonin retry a7-1f3c9e02",
  )
    .option("--yes", "confirm")
    .action((id: string, options: DecideOptions) => decide(id, { choice: "retry" }, options));
}

function decide(typed: string, decision: Decision, options: DecideOptions, digest?: string): Promise<void> {
  return withBridge(deviceAccess(), async (client) => {
    const ask = await client.call("asks.get", { id: typed });
    const { id } = ask;
    if (options.all && ask.state === "waiting") return decideAll(client, ask, decision, options);
    // What the bridge will refuse anyway needs no confirmation first.
    const reach = reachOf(ask, decision);
    if (decision.choice === "retry" && ask.canRetry) await confirm(describeAsk(ask), options);
    else if (reach && decision.choice === "always") await confirm(reach, options);
    else if (reach) note(reach);
    const closed = await client.decide({ id, digest: digest ?? ask.digest }, decision);
    print(options, options.all ? [closed] : closed, () => `${id}  ${outcomeOf(closed)}`);
  });
}

function allowWithRule(typed: string, number: number, options: AllowOptions): Promise<void> {
  return withBridge(deviceAccess(), async (client) => {
    const ask = await client.call("asks.get", { id: typed });
    const { id } = ask;
    const named = { id, digest: options.digest ?? ask.digest };
    // The bridge says best why an ask cannot be allowed, and no rule is saved for one that cannot.
    const isOpen = ask.state === "waiting" && named.digest === ask.digest;
    const suggestions = ask.suggestedRules ?? [];
    const suggestion = suggestions[number - 1];
    if (isOpen && !suggestion) {
      const has =
        suggestions.length === 0
          ? "No rule is safe to suggest for this ask"
          : `This ask has only ${suggestions.length} suggested rules`;
      throw new ShoninError("not_offered", `${has}. Nothing was allowed.`);
    }
    const rules = isOpen && suggestion ? await saveRules(client, suggestion.rules, options) : [];
    for (const rule of rules) note(`Saved as ${rule.id}.`);
    const closed = await client.decide(named, { choice: "once" });
    print(options, { ...closed, rules }, () => `${id}  ${outcomeOf(closed)}`);
  });
}

async function decideAll(
  client: ShoninClient,
  named: Ask,
  decision: Decision,
  options: DecideOptions,
): Promise<void> {
  const asks = (await client.call("asks.list", {})).filter(
    ({ conversation, state }) => conversation.id === named.conversation.id && state === "waiting",
  );
  if (!asks.some(({ id }) => id === named.id)) asks.push(named);
  const cards = asks.map((ask) => describeAsk(ask)).join("\n\n");
  await confirm(`${cards}\n\nThis answers "${decision.choice}" to these ${asks.length} asks.`, options);
  const results = await client.decideAll(asks, decision);
  const lines = results
    .map(({ id, ask, error }) => `${id}  ${error?.message ?? (ask && outcomeOf(ask))}`)
    .join("\n");
  const failed = results.find(({ error }) => error)?.error;
  if (failed) throw new ShoninError(failed.code as ShoninError["code"], `Not all were answered.\n${lines}`);
  print(
    options,
    results.map(({ ask }) => ask),
    () => lines,
  );
}

function reachOf(ask: Ask, { choice, grant }: Decision): string | undefined {
  const scope = grant?.scope ?? (choice === "session" || choice === "always" ? choice : undefined);
  const reach = ask.state === "waiting" && scope && ask.reach[scope];
  return reach ? `This allows ${inLanguage(reach)}.` : undefined;
}
