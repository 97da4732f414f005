import { basename } from "node:path";
import type { Launch, SupervisedRun } from "../../agents/profile.js";
import { PROFILES } from "../../agents/profiles/index.js";
import { commandLine } from "../../agents/quote.js";
import { cliPath } from "../../home/paths.js";
import { findProgram } from "../../home/programs.js";
import { ShoninError } from "../../protocol/errors.js";
import { SERVER_NAME, TOOL_NAME } from "./request.js";

/** No secret: it makes whatever the agent runs say whose asks its own are. */
export const MARKER = { SHONIN_SUPERVISOR: "1" };

export async function findAgent(command: string): Promise<Launch & { title: string; program: string }> {
  const able = PROFILES.filter(({ supervise }) => supervise);
  const profile = able.find(({ id }) => /^\w+/.exec(basename(command))?.[0] === id);
  if (!profile?.supervise) {
    throw new ShoninError(
      "usage",
      `The supervisor must be ${able.map(({ id }) => id).join(" or ")}, not "${command}".`,
    );
  }
  const program = findProgram(command);
  if (!program) throw new ShoninError("failed", `Cannot find ${command}. Install it, or give its path.`);
  return { ...(await profile.supervise()), title: profile.title, program };
}

export function runOf(program: string, theirs: string[], folder: string): SupervisedRun {
  return {
    program,
    theirs,
    folder,
    hookCommand: commandLine([process.execPath, cliPath, "supervisor-hook", folder]),
    server: {
      name: SERVER_NAME,
      tool: TOOL_NAME,
      command: process.execPath,
      args: [cliPath, "supervisor-mcp", folder],
    },
    env: MARKER,
  };
}
