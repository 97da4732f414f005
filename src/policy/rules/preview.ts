// Tries rules on the log before they are saved.
import { setImmediate as nextTurn } from "node:timers/promises";
import { readShown } from "../../client/shown.js";
import { factsOf, unresolvedIn } from "../../consent/facts/facts.js";
import { riskOf } from "../../consent/facts/risk.js";
import { unescaped } from "../../consent/index.js";
import { INTERPRETER, SHELL } from "../../consent/shell/programs.js";
import type { Call } from "../../protocol/call.js";
import type { Bilingual } from "../../protocol/card.js";
import type { RulePreview } from "../../protocol/rules.js";
import { EMPTY_MARK } from "../../protocol/shown-format.js";
import type { AskRecord } from "../../queue/record.js";
import type { Compiled } from "./compile.js";
import type { Case } from "./cover.js";
import { allowanceFor, type RuleSet, restrictionOn, ruleSetOf } from "./judge.js";
import { reachOf, STARTER_CAUTIONS } from "./reach.js";

export const EXAMINED = 1000;
const EXAMPLES = 5;
/** A longer call is left out, to keep the time of a preview bounded. */
const LONGEST_SHOWN = 100_000;
const CALLS_PER_TURN = 20;

const CAUTIONS = {
  high: {
    en: "That command is high risk, and no rule allows a call that is.",
    ja: "高リスクのコマンドです。高リスクの呼び出しは、ルールでは許可されません。",
  },
  ownCode: {
    en: "This runs the project's own code, so it allows whatever the agent writes there.",
    ja: "プロジェクトのコードを実行するため、エージェントがそこに書いた内容も実行されます。",
  },
  wide: {
    en: "This lets the agent run almost any program.",
    ja: "ほぼどんなプログラムでも実行できるようになります。",
  },
  noBoundary: {
    en: "Shōnin sees only the calls that an agent holds back, so this rule cannot stop any other.",
    ja: "Shōnin に届くのはエージェントが保留した呼び出しだけです。それ以外は止められません。",
  },
} satisfies Record<string, Bilingual>;

/** `records` are the log's newest, newest first. */
export async function previewOf(
  proposed: Compiled[],
  inForce: RuleSet,
  records: AskRecord[],
): Promise<RulePreview> {
  const own = ruleSetOf(proposed);
  const together = { ...inForce, allow: [...own.allow, ...inForce.allow] };
  const calls = records.filter(
    ({ ask }) => ask.kind === "approval" && !ask.card.denyOnly && ask.shown.length <= LONGEST_SHOWN,
  );
  const agreeing: AskRecord[] = [];
  const opposing: AskRecord[] = [];
  for (const [index, record] of calls.entries()) {
    if (index % CALLS_PER_TURN === 0) await nextTurn();
    const subject = caseOf(record);
    const restriction = restrictionOn(own, subject);
    const allows =
      !restriction &&
      allowanceFor(together, subject).some((rule) => own.allow.includes(rule)) &&
      !restrictionOn(inForce, subject);
    if (!restriction && !allows) continue;
    const opposite = allows ? "denied" : restriction?.terms.action === "deny" ? "allowed" : null;
    (record.ask.state === opposite && record.ask.by?.kind !== "rule" ? opposing : agreeing).push(record);
  }
  return {
    reach: proposed.map(({ terms }) => reachOf(terms)),
    cautions: [...new Set(proposed.flatMap(cautionsFor))],
    examined: calls.length,
    matched: agreeing.length + opposing.length,
    against: opposing.length,
    examples: [...opposing, ...agreeing]
      .slice(0, EXAMPLES)
      .map(({ ask: { id, state, settledAt, card } }) => ({ id, state, settledAt, summary: card.summary })),
  };
}

function cautionsFor({ terms, step }: Compiled): Bilingual[] {
  if (terms.starter) return STARTER_CAUTIONS;
  if (terms.action !== "allow") return terms.action === "deny" ? [CAUTIONS.noBoundary] : [];
  if (!step?.command)
    return terms.tool && factsOf({ tool: terms.tool, arguments: {} }).kind === "shell" ? [CAUTIONS.wide] : [];
  const { program, operands } = step.command;
  if (step.concerns.some(({ level }) => level === "high")) return [CAUTIONS.high];
  if (operands.length === 0 && (SHELL.test(program) || INTERPRETER.test(program))) return [CAUTIONS.wide];
  return step.effect === "checks" || step.effect === "runs" ? [CAUTIONS.ownCode] : [];
}

/** Facts are not stored, so the call is read back from what was shown. Its links are taken to have led nowhere else. */
function caseOf(record: AskRecord): Case {
  const { ask, context } = record;
  const fields = readShown(ask.shown).map(({ role, name, value }) => ({
    role,
    name,
    value: value === EMPTY_MARK ? "" : unescaped(value),
  }));
  const fieldOf = (wanted: string): string | undefined => fields.find(({ role }) => role === wanted)?.value;
  const given = fields
    .filter(({ role }) => role === "argument")
    .map(({ name, value }) => {
      const [, bare = "", type] = /^(.*?)(?: \((\w+)\))?$/s.exec(name) ?? [];
      return [unescaped(bare), type === "list" ? listIn(value) : value];
    });
  const folder = fieldOf("folder") ?? "/";
  const place = { home: "/", folder, repo: folder === "/" ? null : folder, ...context?.place, links: {} };
  const call: Call = {
    tool: fieldOf("tool") ?? ask.card.tool,
    arguments: Object.fromEntries(given),
    folder,
    kind: context?.kind,
    target: context?.target,
    place,
  };
  place.links = Object.fromEntries(unresolvedIn(call).map(({ path }) => [path, []]));
  const facts = factsOf(call);
  const risk = ask.card.risk ?? riskOf(facts, ask.card.warnings);
  return { ...record, ask: { ...ask, card: { ...ask.card, risk } }, facts };
}

function listIn(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
