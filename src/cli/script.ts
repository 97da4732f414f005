// `shonin ask` and `shonin exec`.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { constants } from "node:os";
import { basename } from "node:path";
import { type BridgeFlags, checkBridgeFlags, openSource } from "../agents/access.js";
import { reportOf } from "../agents/calls.js";
import type { Put } from "../agents/profile.js";
import { commandLine } from "../agents/quote.js";
import type { SourceOutcome } from "../client/source.js";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { fail, type JsonOption, note, print } from "./output.js";

interface ScriptFlags extends BridgeFlags, JsonOption {
  wait: number;
  agent: string;
  session?: string;
  reason?: string;
}

/** What is done once the ask is allowed. It gives an exit code. */
type Work = () => Promise<number>;

/** `exec` passes on its command's own code, so it keeps to those that `env` and `timeout` reserve. */
const EXIT = {
  ask: { denied: 1, unanswered: 3 },
  exec: { denied: 126, unanswered: 124, notFound: 127, notStarted: 125 },
};
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export async function ask(text: string, flags: ScriptFlags & { option?: string[]; text?: boolean }) {
  if (!text.trim()) throw new ShoninError("usage", "Give the question to ask.");
  const { option: options = [], text: freeText = false, reason } = flags;
  const question = { text: reason ? `${text}\n\n${reason}` : text, options, freeText };
  const subject =
    options.length > 0 || freeText
      ? { question }
      : { call: { tool: "ask", arguments: { question: text }, folder: process.cwd(), reason } };
  const outcome = await put(subject, flags, EXIT.ask);
  if (!outcome) return;
  const answer = outcome.state === "answered" ? (options[outcome.option ?? -1] ?? outcome.text) : null;
  print(flags, { ...outcome, answer }, () => answer ?? `Allowed by ${outcome.by?.name}.`);
}

export async function exec(argv: string[], flags: ScriptFlags): Promise<void> {
  if (!argv[0]) throw new ShoninError("usage", "Give the command to run, after --.");
  const use = { tool: "exec", input: { command: commandLine(argv) }, folder: process.cwd() };
  const call = { ...reportOf(use, flags).call, reason: flags.reason };
  let exitCode = 0;
  const outcome = await put({ call }, flags, EXIT.exec, async () => {
    exitCode = await run(argv as [string, ...string[]], flags);
    return exitCode;
  });
  if (!outcome) return;
  if (flags.json) print(flags, { ...outcome, exitCode }, String);
  process.exitCode = exitCode;
}

/** The outcome if it was allowed or answered. Otherwise this says why not, and sets the exit code. */
async function put(
  subject: Parameters<Put>[0],
  flags: ScriptFlags,
  codes: typeof EXIT.ask,
  work?: Work,
): Promise<SourceOutcome | null> {
  checkBridgeFlags(flags);
  process.exitCode = codes.unanswered;
  let outcome: SourceOutcome;
  try {
    outcome = await outcomeOf(subject, flags, work);
  } catch (error) {
    fail(error, flags.json ?? false);
    process.exitCode = codes.unanswered;
    return null;
  }
  const { state, text, by, cause } = outcome;
  if (state === "allowed" || state === "answered") {
    process.exitCode = 0;
    return outcome;
  }
  if (state === "denied") process.exitCode = codes.denied;
  if (flags.json) print(flags, outcome, String);
  else if (state === "denied") note(`Denied by ${by?.name}${text ? `: ${text}` : "."}`);
  else note(cause === "timeout" ? `Nobody answered in ${flags.wait} s.` : "Withdrawn before an answer came.");
  return null;
}

async function outcomeOf(
  subject: Parameters<Put>[0],
  flags: ScriptFlags,
  work?: Work,
): Promise<SourceOutcome> {
  const source = await openSource(flags.agent, flags);
  const id = randomUUID();
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  for (const signal of SIGNALS) process.on(signal, abort);
  try {
    const outcome = await source.ask({
      ...subject,
      id,
      tellsResult: work !== undefined,
      via: "cli",
      waitMs: flags.wait * 1000,
      session: flags.session,
      conversation: flags.session ?? basename(process.cwd()),
      signal: stop.signal,
      onRaised: ({ ask, devices }) => {
        if (devices === 0) note("No device is paired yet. Run `shonin pair` on the bridge's host.");
        if (process.stderr.isTTY) note(`Waiting for an answer to ${ask}…`);
      },
    });
    await source.flush();
    // An interrupt that came while the receipt was on its way still counts.
    if (stop.signal.aborted) return { ...outcome, state: "cancelled", cause: "stopped" };
    const exitCode = outcome.state === "allowed" ? await work?.() : undefined;
    if (exitCode !== undefined) source.finished(id, { failed: exitCode !== 0, exitCode });
    return outcome;
  } finally {
    await source.close();
    for (const signal of SIGNALS) process.off(signal, abort);
  }
}

/** No shell is involved. Under --json the command's output goes to standard error. */
function run([program, ...args]: [string, ...string[]], { json }: JsonOption): Promise<number> {
  const child = spawn(program, args, { stdio: [0, json ? 2 : 1, 2] });
  // A terminal sends its own Ctrl-C to the command too.
  const relay = (signal: NodeJS.Signals) =>
    (signal === "SIGINT" && process.stdin.isTTY) || child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, relay);
  return new Promise((resolve) => {
    child.once("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? "SIGKILL"]));
    child.once("error", (error: NodeJS.ErrnoException) => {
      note(`shonin: ${program} was allowed, but could not be started: ${messageOf(error)}`);
      resolve(error.code === "ENOENT" ? EXIT.exec.notFound : EXIT.exec.notStarted);
    });
  });
}
