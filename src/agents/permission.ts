// Puts one permission request to the person, and words the outcome for the agent's model.
import type { SourceOutcome } from "../client/source.js";
import type { BridgeFlags } from "./access.js";
import { reportOf } from "./calls.js";
import type { AgentProfile, Permission, Put, ToolUse } from "./profile.js";

/** Null when there is no decision. */
export async function permissionFor(
  profile: AgentProfile,
  use: ToolUse,
  put: Put,
  flags: BridgeFlags,
): Promise<Permission | null> {
  const dialogue = profile.converse?.(use, put);
  if (dialogue) return dialogue;
  const outcome = await put(reportOf(use, flags, profile));
  if (outcome.state === "allowed") return { behavior: "allow" };
  return denial(outcome, "denied this call, so it was not run");
}

export function denial({ state, text, by }: SourceOutcome, what: string): Permission | null {
  if (state !== "denied") return null;
  if (by?.kind === "rule")
    return { behavior: "deny", message: `The user's rule ${what}. ${text ?? ""}`.trim() };
  const who = by?.kind === "supervisor" ? "The user's supervising agent" : "The user";
  return { behavior: "deny", message: `${who} ${what}.${text?.trim() ? ` They said: ${text}` : ""}` };
}
