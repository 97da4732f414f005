// Puts one permission request to the person, and words the outcome for the agent's model.
import type { BridgeFlags } from "./access.js";
import { reportOf } from "./calls.js";
import { denial } from "./denial.js";
import type { HookProfile, Permission, Put, ToolUse } from "./profile.js";

/** Null when there is no decision. */
export async function permissionFor(
  profile: HookProfile,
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
