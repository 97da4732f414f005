// The tools that are themselves a question, for which an allow without an answer would mean nothing.
import { isObject } from "../../../protocol/parse.js";
import { picksIn } from "../../../protocol/picks.js";
import { denial } from "../../denial.js";
import type { Input, Permission, Put } from "../../profile.js";

interface ClaudeQuestion {
  question: string;
  options: { label: string; description?: unknown }[];
  multiSelect?: unknown;
}

const PLAN_OPTIONS = ["Approve the plan", "Keep planning"];

export const DIALOGUES = new Map([
  ["AskUserQuestion", answerQuestions],
  ["ExitPlanMode", reviewPlan],
]);

/** One card for each question, in turn. */
async function answerQuestions(input: Input, put: Put): Promise<Permission | null> {
  const { questions } = input;
  if (!Array.isArray(questions) || questions.length === 0 || !questions.every(isQuestion)) return null;
  const answers: [string, string][] = [];
  for (const [index, { question, options, multiSelect }] of questions.entries()) {
    const labels = options.map(({ label }) => label);
    const multiple = Boolean(multiSelect);
    const text = [
      questions.length > 1 ? `(${index + 1}/${questions.length}) ${question}` : question,
      ...options.flatMap(({ label, description }) =>
        typeof description === "string" && description ? `- ${label}: ${description}` : [],
      ),
    ].join("\n");
    const outcome = await put({ question: { text, options: labels, freeText: true, multiple } });
    if (outcome.state !== "answered") {
      const earlier = answers.map(([asked, answer]) => `answered "${asked}" with "${answer}", and `);
      return denial(outcome, `${earlier.join("")}declined to answer "${question}"`);
    }
    const typed = outcome.text ?? "";
    const picked = labels[outcome.option ?? -1] ?? (multiple ? picksIn(typed, labels)?.join(", ") : null);
    answers.push([question, picked ?? typed]);
  }
  return { behavior: "allow", updatedInput: { ...input, answers: Object.fromEntries(answers) } };
}

function isQuestion(value: unknown): value is ClaudeQuestion {
  return (
    isObject(value) &&
    typeof value.question === "string" &&
    Array.isArray(value.options) &&
    value.options.every((option) => isObject(option) && typeof option.label === "string")
  );
}

/** Only the first option approves. Anything typed goes to the model as a reason to keep planning. */
async function reviewPlan(input: Input, put: Put): Promise<Permission | null> {
  if (typeof input.plan !== "string" || !input.plan.trim()) return null;
  const text = `Start on this plan?\n\n${input.plan}`;
  const outcome = await put({ question: { text, options: PLAN_OPTIONS, freeText: true, approves: true } });
  const refused = "did not approve the plan, so keep planning";
  if (outcome.state !== "answered") return denial(outcome, refused);
  if (outcome.option === 0) return { behavior: "allow", updatedInput: input };
  return denial(
    { ...outcome, state: "denied", text: outcome.option === null ? outcome.text : null },
    refused,
  );
}
