// A tool call that puts several questions to the person. Each gets a card, in turn.
import type { SourceOutcome } from "../client/source.js";
import { isObject } from "../protocol/parse.js";
import { picksIn } from "../protocol/picks.js";
import type { Input, Put } from "./profile.js";

interface Asked extends Input {
  question: string;
  options: { label: string; description?: unknown }[];
}

/** For each question that was answered: the options that were picked, or else the person's own words. */
export type Answers = [question: string, picks: string[]][];

export interface Interview {
  answers: Answers;
  /** Set if a question was left open. `what` says what was done, for a denial. */
  cut?: { outcome: SourceOutcome; what: string };
}

/** Undefined unless the value is a list of questions. */
export function questionsIn(value: unknown): Asked[] | undefined {
  return Array.isArray(value) && value.length > 0 && value.every(isQuestion) ? value : undefined;
}

export async function interview(
  questions: Asked[],
  termsOf: (question: Input) => { multiple: boolean; freeText: boolean },
  put: Put,
): Promise<Interview> {
  const answers: Answers = [];
  for (const [index, asked] of questions.entries()) {
    const { question, options } = asked;
    const terms = termsOf(asked);
    const labels = options.map(({ label }) => label);
    const text = [
      questions.length > 1 ? `(${index + 1}/${questions.length}) ${question}` : question,
      ...options.flatMap(({ label, description }) =>
        typeof description === "string" && description ? `- ${label}: ${description}` : [],
      ),
    ].join("\n");
    const outcome = await put({ question: { text, options: labels, ...terms } });
    if (outcome.state !== "answered") {
      const earlier = answers.map((answer) => `${inWords(answer)}, and `);
      return { answers, cut: { outcome, what: `${earlier.join("")}declined to answer "${question}"` } };
    }
    const [typed, label] = [outcome.text ?? "", labels[outcome.option ?? -1]];
    answers.push([
      question,
      (label === undefined && terms.multiple && picksIn(typed, labels)) || [label ?? typed],
    ]);
  }
  return { answers };
}

export function inWords([question, picks]: Answers[number]): string {
  return `answered "${question}" with "${picks.join(", ")}"`;
}

function isQuestion(value: unknown): value is Asked {
  return (
    isObject(value) &&
    typeof value.question === "string" &&
    Array.isArray(value.options) &&
    value.options.every((option) => isObject(option) && typeof option.label === "string")
  );
}
