// The tools that are themselves a question, for which an allow without an answer would mean nothing.
import { denial } from "../../denial.js";
import type { Input, Permission, Put } from "../../profile.js";
import { interview, questionsIn } from "../../questions.js";

const PLAN_OPTIONS = ["Approve the plan", "Keep planning"];

/** The event for an MCP server's form. It is treated as a tool whose input is the request. */
export const FORM = "Elicitation";

export const DIALOGUES = new Map([
  [FORM, async (input: Input, put: Put) => (await import("./elicitation.js")).fillForm(input, put)],
  ["AskUserQuestion", answerQuestions],
  ["ExitPlanMode", reviewPlan],
]);

async function answerQuestions(input: Input, put: Put): Promise<Permission | null> {
  const questions = questionsIn(input.questions);
  if (!questions) return null;
  const termsOf = ({ multiSelect }: Input) => ({ freeText: true, multiple: Boolean(multiSelect) });
  const { answers, cut } = await interview(questions, termsOf, put);
  if (cut) return denial(cut.outcome, cut.what);
  const joined = answers.map(([question, picks]) => [question, picks.join(", ")]);
  return { behavior: "allow", updatedInput: { ...input, answers: Object.fromEntries(joined) } };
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

export function formOutputOf(permission: Permission): object {
  const output = (answer: Input) => ({ hookSpecificOutput: { hookEventName: FORM, ...answer } });
  if (permission.behavior === "allow") return output({ action: "accept", content: permission.updatedInput });
  return output({ action: permission.interrupt ? "cancel" : "decline" });
}
