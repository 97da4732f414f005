import fc from "fast-check";
import { expect } from "vitest";
import { compile } from "../../src/policy/rules/compile.js";
import { adviceOn, allowanceFor, restrictionOn, ruleSetOf, whyAsked } from "../../src/policy/rules/judge.js";
import { nameOf, reachOf } from "../../src/policy/rules/reach.js";
import { RuleTerms } from "../../src/protocol/rule-terms.js";
import { commands, DAY, examples, inRepo, PIECES } from "./commands.js";
import { fuzz, mutantsOf, ODD, oneOf } from "./fuzz.js";
import { caseOf, setOf } from "./judge.js";

const near = (...texts: string[]) =>
  mutantsOf(oneOf(texts), [..."*?[]{}()!|\\/.,:@~^$+- ", "**", "..", ...ODD]);
const paths = near(
  "src/a.ts",
  "src/**",
  "*.md",
  "~/notes",
  "/home/user/shop/{a,b}/[c-d].ts",
  ".env",
  "/tmp/x",
);
const hosts = near("example.com", "*.example.com", "localhost:3000", "[::1]");
const calls = fc.oneof(
  { arbitrary: commands.map((command) => ["Bash", { command }]), weight: 3 },
  fc.tuple(oneOf(["Write", "Read"]), fc.record({ file_path: paths, content: fc.constant("a") })),
  hosts.map((host) => ["WebFetch", { url: `https://${host}/a` }]),
  fc
    .tuple(oneOf(DAY), mutantsOf(fc.constant("a"), PIECES))
    .map(([{ tool_name, tool_input }, more]) => [tool_name + more.slice(1), tool_input]),
) as fc.Arbitrary<[tool: string, given: any]>;

const BACKSLASHES = `/srv/a${"\\".repeat(4)}`;
const writing = (file_path: string): [string, any] => ["Write", { file_path, content: "a" }];

/** A call, and a rule that is often about it. */
const pairs = calls.chain(([tool, given]) => {
  const words = String(given.command ?? "git push").split(" ");
  const start = fc.integer({ min: 1, max: 4 }).map((count) => words.slice(0, count).join(" "));
  const subject = fc.oneof(
    fc.record({ command: fc.oneof(start, mutantsOf(start, PIECES), examples) }),
    fc.record({ path: fc.oneof(paths, fc.constant(given.file_path ?? "**")) }),
    fc.record({ domain: hosts }),
    fc.record({ tool: near(tool, "mcp__*", "*") }),
  );
  const folder = fc.option(near("/home/user/shop", "/"), { nil: undefined, freq: 2 });
  return fc
    .tuple(fc.array(subject, { minLength: 1, maxLength: 2 }), folder)
    .map(([subjects, folder]) => ({ tool, given, terms: Object.assign({ folder }, ...subjects) }));
});

fuzz(
  "a rule is refused by name or judges any call, and a deny reaches all that the same allow does",
  { inputs: pairs, count: 150, finds: [{ tool: "Read", given: {}, terms: { path: BACKSLASHES } }] },
  ({ tool, given, terms }) => {
    const allow = RuleTerms.safeParse({ action: "allow", ...terms }).data;
    if (!allow) return;
    try {
      compile("r", allow);
    } catch (error) {
      return void expect(error).toMatchObject({ code: "bad_request" });
    }
    expect([nameOf(allow), reachOf(allow).en, reachOf(allow).ja]).not.toContain("");
    const [rules, subject] = [setOf([allow]), caseOf(inRepo(tool, given))];
    whyAsked(rules, subject);
    const denial = restrictionOn(setOf([{ ...allow, action: "deny" }]), subject);
    if (allowanceFor(rules, subject).length === 0) return;
    expect(subject.facts.gap).toBeNull();
    expect(subject.ask.card.risk?.level).not.toBe("high");
    expect(denial).toBeDefined();
  },
);

fuzz(
  "every suggested rule can be saved, and then covers its call",
  { inputs: calls, count: 150, finds: [writing(BACKSLASHES), writing("a/".repeat(600))] },
  ([tool, given]) => {
    const subject = caseOf(inRepo(tool, given));
    for (const { rules } of adviceOn(ruleSetOf([]), subject).suggestedRules) {
      const saved = setOf(rules.map((terms) => RuleTerms.parse(terms)));
      expect(allowanceFor(saved, subject)).not.toEqual([]);
    }
  },
);
