// Claude Code's prompts that no hook can answer, and how to tell that one is still open.
import { join } from "node:path";
import { readJsonIfPresent } from "../../../home/files.js";
import type { Input, OwnPrompt } from "../../profile.js";
import { configFolder } from "./home.js";

const WAITS = /^(?:(?:worker_)?permission_prompt|elicitation_(?:url_)?dialog)$/;
/** Claude's words for a dialog that has run the hook for asks. */
const HAS_A_CARD = /^Claude\b|needs your permission/;

/** Undefined for a notification that waits for nothing, or whose prompt has had its card. */
export function promptIn({ notification_type: type, message }: Input): OwnPrompt | undefined {
  if (typeof message !== "string" || !WAITS.test(String(type))) return undefined;
  if (type === "permission_prompt" && HAS_A_CARD.test(message)) return undefined;
  return { notice: "own_prompt", text: message, isOpen: watchStatus() };
}

/**
 * Claude ignores a hook's allow for an MCP tool that is marked as needing a person. The request does not say so, but
 * it suggests no rule for such a tool. Its notification is no sign, since that comes once, however late the allow.
 */
export function mayIgnoreAllow({ tool_name: tool, permission_suggestions: suggested }: Input): boolean {
  return String(tool).startsWith("mcp__") && !(Array.isArray(suggested) && suggested.length > 0);
}

export function promptAfterAllow({ tool_name: tool }: Input): OwnPrompt {
  const isUnchanged = watchStatus();
  return {
    notice: "allow_ignored",
    text: `Claude Code's dialog is still open after the allow for ${tool}.`,
    isOpen: () => isUnchanged() && statusNow()?.waitingFor === "permission prompt",
  };
}

function watchStatus(): () => boolean {
  const before = statusNow()?.statusUpdatedAt;
  return () => statusNow()?.statusUpdatedAt === before;
}

let lastRead: Input | null = null;

/** What Claude writes for its own list of sessions. Null if it writes none. */
function statusNow(): Input | null {
  try {
    lastRead = readJsonIfPresent<Input>(join(configFolder(), "sessions", `${process.env.CLAUDE_PID}.json`));
  } catch {
    // It is being written.
  }
  return lastRead;
}
