// `shonin hook`: one request on standard input, one decision on standard output. Its caller handles failure.
import { isUtf8 } from "node:buffer";
import { writeSync } from "node:fs";
import { limits } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import { isObject, parseJson } from "../protocol/parse.js";
import { type BridgeFlags, OUTPUT_LENGTH, openSource } from "./access.js";
import { isRelayed, isUnderRelay } from "./acp/relayed.js";
import { askFor } from "./hook-ask.js";
import { markersFor } from "./markers.js";
import type { HookProfile, Input } from "./profile.js";

export interface HookFlags extends BridgeFlags {
  wait?: number;
  /** How long an ask waits in a session that a person has open. As `wait`, unless given. */
  interactiveWait?: number;
  /** Prompts, replies and results are sent too. */
  sessions?: boolean;
  /** Who is asked first, where the agent has a reviewer of its own. */
  first?: "shonin" | "reviewer";
}

export const PROBE_EVENT = "ShoninProbe";
export const PROBE_MS = 45_000;

const SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"];
/** Agents write their input at once. */
const INPUT_MS = 10_000;

/** Calls `reply` only with a decision, or for `doctor`'s probe. It resolves once the bridge has its receipt. */
export async function runHook(
  profile: HookProfile,
  given: HookFlags,
  reply: (output: object) => void,
): Promise<void> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  // An agent may send a signal for a No or an Esc in its terminal.
  for (const signal of SIGNALS) process.on(signal, abort);
  const payload = payloadOf(await readInput(stop.signal));
  if (payload.hook_event_name === PROBE_EVENT)
    return reply(await (await import("./probe.js")).answerProbe(given));
  if (isRelayed(payload.session_id)) return;
  const event = profile.read(payload);
  if (event.type === "nothing") return;
  const flags = inForce(given);

  if (event.type === "notice") {
    for (const signal of SIGNALS) process.off(signal, abort);
    return (await import("./hook-notice.js")).giveNotice(profile, payload, event.prompt, flags);
  }
  if (event.type === "turn") {
    for (const signal of ["SIGTERM", "SIGINT"]) process.off(signal, abort);
    if (!flags.sessions) return;
    const { reportTurn } = await import("./desk/attendant.js");
    return reportTurn(profile, payload, { event: event.news, turn: event.turn }, flags);
  }
  const markers = markersFor(profile, event, flags);
  if (event.type === "permission") {
    whenNobodyListens(abort);
    return askFor({ profile, payload, ...event, markers, flags, stopped: stop.signal }, reply);
  }
  const ran = markers?.ran();
  if (!ran || !(ran.isNews || flags.sessions)) return;
  const source = await openSource(profile.id, flags);
  if (ran.isNews) source.ran(ran.request);
  if (flags.sessions) {
    const result = event.result();
    source.finished(ran.request, { ...result, output: result.output?.slice(-OUTPUT_LENGTH) });
  }
  return source.close();
}

/**
 * Some turns are no news to the person: a supervisor's, whose prompts are other agents' asks, and those that an agent
 * behind the relay starts for itself, such as to think of a title.
 */
export function inForce(flags: HookFlags): HookFlags {
  return { ...flags, sessions: flags.sessions && !process.env.SHONIN_SUPERVISOR && !isUnderRelay() };
}

/**
 * An agent that is killed leaves its hook behind. An empty write finds out whether a socket still has its
 * reader. A pipe needs a byte, so one is spent only once the parent has gone; JSON may start with spaces.
 */
function whenNobodyListens(act: () => void): void {
  const parent = process.ppid;
  setInterval(() => {
    try {
      if (!process.stdout.writableLength) writeSync(1, process.ppid === parent ? "" : " ");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EPIPE") act();
    }
  }, 1000).unref();
}

export function payloadOf(bytes: Buffer): Input {
  const payload = isUtf8(bytes) && parseJson(new TextDecoder().decode(bytes));
  if (isObject(payload)) return payload;
  throw new ShoninError("bad_request", "The input is not a JSON object in UTF-8.");
}

async function readInput(stopped: AbortSignal): Promise<Buffer> {
  const { stdin } = process;
  const giveUp = (): void => void stdin.destroy(new ShoninError("bad_request", "No input came."));
  const patience = setTimeout(giveUp, INPUT_MS);
  stopped.addEventListener("abort", giveUp);
  const chunks: Buffer[] = [];
  let size = 0;
  // What is too large is still read to its end, so that the agent's write does not fail.
  for await (const chunk of stdin) {
    size += chunk.length;
    if (size <= limits.sourceFrameBytes) chunks.push(chunk);
  }
  clearTimeout(patience);
  stopped.removeEventListener("abort", giveUp);
  if (size > limits.sourceFrameBytes) throw new ShoninError("too_large");
  return Buffer.concat(chunks);
}
