// What the scripted model says. It keeps no state: each reply follows from the conversation that it is sent.
import { randomBytes } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";

type Call = [tool: string, args: Record<string, unknown>];
/** One call, or several that the model issues together. */
type Step = Call | Call[];

interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export interface Message {
  role: string;
  content?: unknown;
  tool_calls?: ToolCall[];
}

/** A readable message that stands for a script, and optionally what to say once its tools have answered. */
export interface Prompt {
  steps: Step[];
  /** A command that the reviewer of Hermes's smart mode is to deny. */
  denied?: string;
  closing?: (results: string[]) => string;
}

const NOT_SCRIPTED = "I am a scripted model, not an AI: I only make the tool calls that I was given.";

/** A user message that makes the model issue these steps in turn, then reply `RESULT` and their results. */
export function script(...steps: Step[]): string {
  return `CALL:${deflateRawSync(JSON.stringify(steps)).toString("hex")}`;
}

export function shell(command: string): string {
  return script(["terminal", { command }]);
}

export function replyTo(messages: Message[], prompts: ReadonlyMap<string, Prompt>, tools: string[]): Message {
  const system = textOf(messages[0]);
  if (system.startsWith("You are a security reviewer")) {
    if (textOf(messages.at(-1)).includes("smartapprove")) return say("APPROVE");
    const marks = ["smartdeny", ...[...prompts.values()].flatMap(({ denied }) => denied ?? [])];
    return say(marks.some((mark) => textOf(messages.at(-1)).includes(mark)) ? "DENY" : "ESCALATE");
  }
  if (system.startsWith("Generate a short, descriptive title")) return say("Scripted conversation");

  const start = messages.findLastIndex(({ role }) => role === "user");
  const prompt = promptFor(textOf(messages[start]), messages.slice(0, start), prompts);
  if (!prompt) return say(NOT_SCRIPTED);

  const turn = messages.slice(start + 1);
  const step = prompt.steps[turn.filter((message) => message.tool_calls?.length).length];
  if (step) {
    const calls = callsOf(step).map((call) => toToolCall(reachable(call, tools)));
    return { role: "assistant", content: null, tool_calls: calls };
  }
  const results = turn.filter(({ role }) => role === "tool").map(textOf);
  return say(prompt.closing?.(results) ?? `RESULT ${results.join("\n")}`);
}

/** Hermes may put notes of its own before a person's text, so the text is looked for anywhere. */
function promptFor(
  text: string,
  earlier: Message[],
  prompts: ReadonlyMap<string, Prompt>,
): Prompt | undefined {
  // The report of a finished subagent quotes its goal, which must not run again.
  if (text.includes("[ASYNC DELEGATION")) return { steps: [], closing: () => `RESULT ${text}` };
  if (/^\[shonin retry\]/m.test(text)) {
    const last = earlier.flatMap((message) => message.tool_calls ?? []).at(-1)?.function;
    return last && { steps: [[last.name, JSON.parse(last.arguments)]] };
  }
  const steps = stepsIn(text);
  return steps ? { steps } : [...prompts].find(([words]) => text.includes(words))?.[1];
}

/** The steps of the last `script` in a text. */
export function stepsIn(text: string): Step[] | undefined {
  const encoded = [...text.matchAll(/CALL:([0-9a-f]+)/g)].at(-1)?.[1];
  return encoded ? JSON.parse(inflateRawSync(Buffer.from(encoded, "hex")).toString()) : undefined;
}

function callsOf(step: Step): Call[] {
  return typeof step[0] === "string" ? [step as Call] : (step as Call[]);
}

/** Later releases list only their core tools, and take a call to any other through `tool_call`. */
function reachable([name, args]: Call, tools: string[]): Call {
  const deferred = !tools.includes(name) && tools.includes("tool_call");
  return deferred ? ["tool_call", { name, arguments: args }] : [name, args];
}

function toToolCall([name, args]: Call): ToolCall {
  const id = `call_${randomBytes(6).toString("hex")}`;
  return { id, type: "function", function: { name, arguments: JSON.stringify(args) } };
}

function say(content: string): Message {
  return { role: "assistant", content };
}

function textOf(message: Message | undefined): string {
  return typeof message?.content === "string" ? message.content : JSON.stringify(message?.content ?? "");
}
