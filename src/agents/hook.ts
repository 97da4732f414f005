// `shonin hook`: one request on standard input, one decision on standard output. Its caller handles failure.
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { writeSync } from "node:fs";
import { shoninHome } from "../home/paths.js";
import { limits } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import { isObject, parseJson } from "../protocol/parse.js";
import { type BridgeFlags, openSource } from "./access.js";
import { Markers } from "./markers.js";
import { permissionFor } from "./permission.js";
import type { AgentProfile, Input, Put } from "./profile.js";

export interface HookFlags extends BridgeFlags {
  wait?: number;
}

/** A bridge that has been away this long is not restarting, and the agent's own prompt is the better hope. */
const OUTAGE_MS = 30_000;
/** Agents write their input at once. */
const INPUT_MS = 10_000;

/** Calls `reply` only with a decision. It resolves once the bridge has its receipt. */
export async function runHook(
  profile: AgentProfile,
  flags: HookFlags,
  reply: (output: object) => void,
): Promise<void> {
  const stop = new AbortController();
  // An agent may send a signal for a No or an Esc in its terminal.
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => stop.abort());
  const event = profile.read(payloadOf(await readInput(stop.signal)));
  const markers = event.identity && new Markers(flags.home ?? shoninHome(), event.identity);

  if (event.type === "ran") {
    const request = markers?.ran();
    if (!request) return;
    const source = await openSource(profile.id, flags);
    source.ran(request);
    return source.close();
  }

  const { use, task } = event;
  whenNobodyListens(() => stop.abort());
  const deadline = Date.now() + (flags.wait ?? profile.waitSeconds) * 1000;
  const source = await openSource(profile.id, { ...flags, outageMs: OUTAGE_MS });
  const put: Put = (subject) => {
    const id = randomUUID();
    markers?.waiting(id);
    const waitMs = Math.max(1, deadline - Date.now());
    const terms = { via: "hook", canHandBack: true, needsDevice: true, signal: stop.signal } as const;
    return source.ask({ ...subject, ...task, ...terms, id, waitMs });
  };
  try {
    const decision = await permissionFor(profile, use, put, flags);
    markers?.ended(stop.signal.aborted ? null : decision?.behavior === "deny" ? "denied" : "released");
    if (decision) reply(profile.word(decision));
  } finally {
    await source.close();
  }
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
