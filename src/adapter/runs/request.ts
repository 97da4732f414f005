// Reads `approval.request` as a request, for a Hermes that has no plugin to report the call itself.

import { Choice } from "../../protocol/ask.js";
import type { Call } from "../../protocol/call.js";
import type { AskRequest } from "../../queue/request.js";
import { reachFor } from "../../send_exec_approval/choices.js";
import { runId } from "../../send_exec_approval/conversations.js";
import type { RunEvent } from "./api.js";
import { NEEDS_PLUGIN } from "./request-ids.js";

/** The marks that Hermes's redaction leaves. It can swallow code, so what bears one is only denied. */
const REDACTED = /\*\*\*|\[REDACTED|«redacted|\S{4}\.\.\.\S{4}/;

function callOf({ command, description, pattern_keys: classes = [], smart_denied }: RunEvent): Call {
  const why = {
    reason: description,
    smartDenied: smart_denied,
    scannerFinding: classes.some((name) => name.startsWith("tirith:")),
  };
  // The event names a gated tool, but not its arguments.
  const gated = classes.some((name) => name.startsWith("plugin_rule:"));
  if (command === undefined || gated) {
    return {
      ...why,
      tool: /^<(.+?)>/.exec(command ?? "")?.[1] ?? "unknown",
      arguments: {},
      incomplete: "unreadable",
    };
  }
  const incomplete = REDACTED.test(command) ? "redacted" : null;
  const code = classes.includes("execute_code") && /^execute_code <<'PY'\n(.*)\nPY$/s.exec(command)?.[1];
  if (code) return { ...why, incomplete, tool: "execute_code", arguments: { code } };
  if (classes.includes("mcp_elicitation")) {
    return { ...why, incomplete, tool: "mcp_elicitation", arguments: { message: command } };
  }
  return { ...why, incomplete, tool: "terminal", arguments: { command } };
}

interface Setting {
  gateway: string;
  run: string;
  key: string;
  expiresAt: string;
  /** The event does not say what kind of call it is about, or what a lasting choice would grant. */
  newerForm: boolean;
}

export function requestOfEvent(
  event: RunEvent,
  { gateway, run, key, expiresAt, newerForm }: Setting,
): AskRequest {
  const call = callOf(event);
  if (newerForm) {
    call.incomplete ??= "unreadable";
    call.reason = [call.reason, NEEDS_PLUGIN].filter(Boolean).join("\n");
  }
  const choices = event.choices ?? ["deny"];
  const onceOnly = call.tool === "mcp_elicitation";
  const offered = Choice.exclude(["answer"]).options.filter(
    (choice) => choices.includes(choice) && (!onceOnly || choice === "once" || choice === "deny"),
  );
  // No grant of the bridge's may answer it: the event does not say in which folder the command runs.
  return {
    key,
    subject: { call },
    conversation: { id: runId(gateway, run), name: run },
    choices,
    offered,
    reach: reachFor(offered, event.pattern_keys ?? [], run),
    via: ["run_events"],
    expiresAt,
  };
}
