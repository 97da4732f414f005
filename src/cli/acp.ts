// The terminal's side of `shonin acp`. The relay ends as its agent did.
import { constants } from "node:os";
import { type RelayFlags, runRelay } from "../agents/acp/relay.js";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { note } from "./output.js";

const EXIT = { notFound: 127, notStarted: 126 };

export async function acp([program, ...args]: string[], flags: RelayFlags): Promise<never> {
  if (!program) throw new ShoninError("usage", "Give the agent's command, after --.");
  // An editor may close this stream, and that must not end the agent.
  process.stderr.on("error", () => {});
  const [code, signal] = await runRelay([program, ...args], flags, note).catch((error) => {
    if (error instanceof ShoninError) throw error;
    note(`shonin: ${program} could not be started: ${messageOf(error)}`);
    return [error.code === "ENOENT" ? EXIT.notFound : EXIT.notStarted, null] as const;
  });
  // Node would take this one as a call for its debugger.
  if (signal && signal !== "SIGUSR1") process.removeAllListeners(signal).kill(process.pid, signal);
  return process.exit(signal ? 128 + constants.signals[signal] : code);
}
