import type { SourceOutcome } from "../client/source.js";
import type { Permission } from "./profile.js";

/** What the model is told if the ask was denied, and otherwise null. `what` follows the name of whoever denied it. */
export function denial(
  { state, text, by }: SourceOutcome,
  what: string,
): Extract<Permission, { behavior: "deny" }> | null {
  if (state !== "denied") return null;
  if (by?.kind === "rule")
    return { behavior: "deny", message: `The user's rule ${what}. ${text ?? ""}`.trim() };
  const who = by?.kind === "supervisor" ? "The user's supervising agent" : "The user";
  return { behavior: "deny", message: `${who} ${what}.${text?.trim() ? ` They said: ${text}` : ""}` };
}
