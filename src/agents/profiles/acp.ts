// What is particular to each agent over ACP. The relay works with one that is not listed too.
import { AGENT_NAME } from "../../protocol/source-rules.js";

/** The name of the relay in `connect`, and of an agent that gives none. */
export const ACP = "acp";

/** The agents that can be reached only over ACP, with the arguments that start them so. */
export const ACP_AGENTS = [
  { id: "gemini", title: "Gemini CLI", words: ["--acp"] },
  { id: "copilot", title: "Copilot CLI", words: ["--acp"] },
];

interface Habits {
  /** A call's first title is the tool's name. */
  titleIsName?: true;
  /** A command's title is the command itself, and not words about it. */
  titleIsCommand?: true;
  /** Its request leaves out arguments, which only the update that starts the tool has. */
  tellsArgumentsLate?: true;
  /** It calls a command completed whatever its exit code, and does not give that. */
  hidesFailure?: true;
  /** It asks both for commands that stay in its sandbox and for those that leave it. */
  hasSandbox?: true;
}

/** Rules and grants go by these names, so they are the ones that the agents' own hooks use. */
const HABITS = new Map<string, Habits>([
  ["claude", {}],
  ["codex", { hasSandbox: true }],
  ["copilot", {}],
  ["gemini", { titleIsCommand: true, hidesFailure: true }],
  ["opencode", { titleIsName: true, tellsArgumentsLate: true }],
  ["qwen", {}],
]);

export function habitsOf(agent: string): Habits {
  return HABITS.get(agent) ?? {};
}

/** `name` is what the agent calls itself, or else its program. */
export function agentIdOf(name: string): string {
  const own = (name.split("/").at(-1) ?? "").toLowerCase();
  const known = own.split(/[^a-z]+/).find((word) => HABITS.has(word));
  const id = known ?? own.replace(/[^a-z\d_]+/g, "-").slice(0, 32);
  return AGENT_NAME.pattern.test(id) ? id : ACP;
}
