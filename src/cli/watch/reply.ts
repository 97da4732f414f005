// What a line typed at an ask means.
import type { Ask, Choice, Decision } from "../../client/index.js";

export type Reply =
  | { decide: Decision }
  | { command: "skip" | "show" }
  /** Nothing is sent, and the person is told this. */
  | { hint: string };

const WORDS = new Map<string, Choice>([
  ["y", "once"],
  ["yes", "once"],
  ["once", "once"],
  ["session", "session"],
  ["always", "always"],
  ["n", "deny"],
  ["no", "deny"],
  ["deny", "deny"],
]);

/** Full-width letters and digits count, since an input method may be on. */
export const fold = (text: string): string => text.normalize("NFKC").trim().toLowerCase();

/** `line` is not blank. */
export function replyTo(ask: Ask, line: string): Reply {
  const word = fold(line);
  // A mistyped command must not reach the agent as a denial. A path has a second slash, or words after it.
  if (/^(\/[a-z-]*|\?)$/.test(word)) return commandOf(ask, word);
  const reply = ask.kind === "question" ? toQuestion(ask, line.trim()) : toApproval(line.trim());
  if ("decide" in reply && !ask.offered.some((choice) => choice === reply.decide.choice)) {
    return { hint: `That is not offered here.\n${keysFor(ask)}` };
  }
  return reply;
}

/** What can be typed at this ask. */
export function keysFor({ kind, card, offered, canHandBack }: Ask): string {
  const takesAnswers = offered.includes("answer");
  const keys = [
    takesAnswers && card.options.length > 0 && "a number: choose",
    offered.includes("once") && "y: allow once",
    offered.includes("session") && "session",
    offered.includes("always") && "always",
    offered.includes("deny") && (kind === "question" ? "n: decline" : "n: deny"),
    takesAnswers && card.freeText
      ? "other text: your answer"
      : offered.includes("deny") && "other text: deny, and tell the agent",
  ];
  const commands = [
    "/skip: later",
    "/show: the card again",
    canHandBack && "/back: leave it to the agent's own prompt",
  ];
  return [keys, commands].map((row) => row.filter(Boolean).join(" | ")).join("\n");
}

function commandOf(ask: Ask, word: string): Reply {
  if (word === "/skip") return { command: "skip" };
  if (word === "/show") return { command: "show" };
  if (word !== "/back") return { hint: keysFor(ask) };
  return ask.canHandBack ? { decide: { choice: "hand_back" } } : { hint: "This ask cannot be handed back." };
}

function toApproval(text: string): Reply {
  if (/^\d+$/.test(fold(text))) return { hint: "This ask has no numbered options." };
  const choice = WORDS.get(fold(text));
  return { decide: choice ? { choice } : { choice: "deny", text } };
}

function toQuestion({ card: { options, freeText } }: Ask, text: string): Reply {
  const word = fold(text);
  const isNumber = /^\d+$/.test(word);
  const isListed = isNumber && options[Number(word) - 1] !== undefined;
  const option = isListed ? Number(word) - 1 : options.findIndex((each) => fold(each) === word);
  if (option >= 0) return { decide: { choice: "answer", text: options[option], option } };
  if (word === "n") return { decide: { choice: "deny" } };
  if (freeText) return { decide: { choice: "answer", text, option: null } };
  if (WORDS.get(word) === "deny") return { decide: { choice: "deny" } };
  if (isNumber || WORDS.has(word)) return { hint: `Choose an option from 1 to ${options.length}.` };
  return { decide: { choice: "deny", text } };
}
