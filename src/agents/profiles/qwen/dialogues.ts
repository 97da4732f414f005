// The tools that are themselves a question. Qwen Code ignores a hook's allow for these, and opens its dialog.
import { denial } from "../../denial.js";
import type { Input, Permission, Put } from "../../profile.js";
import { interview, inWords, questionsIn } from "../../questions.js";

export const DIALOGUES = new Map([
  ["ask_user_question", answerQuestions],
  // A card would say that the plan was approved when it was not.
  ["exit_plan_mode", async () => null],
]);

/** A denial's message is the only way to the model, so it carries the answers. */
async function answerQuestions(input: Input, put: Put): Promise<Permission | null> {
  const questions = questionsIn(input.questions);
  if (!questions) return null;
  const termsOf = ({ multiSelect }: Input) => ({ multiple: Boolean(multiSelect), freeText: true });
  const { answers, cut } = await interview(questions, termsOf, put);
  if (cut) return denial(cut.outcome, cut.what);
  const message = `No dialog was needed. On another device, the user ${answers.map(inWords).join(", and ")}.`;
  return { behavior: "deny", message };
}
