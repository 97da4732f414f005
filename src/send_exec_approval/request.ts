// Reads the plugin's reports as requests, and its endings as outcomes.
import type { Ask, Choice } from "../protocol/ask.js";
import type { Ending, Origin, Report } from "../protocol/link.js";
import type { Outcome } from "../queue/record.js";
import type { AskRequest } from "../queue/request.js";
import { choicesFor, reachFor } from "./choices.js";
import { API_PLATFORM, conversationIdOf, conversationNameOf, isRun, OUR_PLATFORM } from "./conversations.js";

export interface Reporter {
  gateway: string;
  answerEverywhere: boolean;
  /** What to add to the gateway's clock to get ours. */
  clockOffsetMs: number;
}

/** The key under which subagents ask through a plugin that names no `kind`. */
const SHARED_SESSION = "default";

export function requestOf(report: Report, reporter: Reporter): AskRequest {
  const { key, origin, subject, via } = report;
  const time = (seconds: number): string => new Date(seconds * 1000 + reporter.clockOffsetMs).toISOString();
  const common = {
    key,
    subject,
    conversation: { id: conversationIdOf(reporter.gateway, origin), name: conversationNameOf(origin) },
    via,
    atDesk: report.atDesk || undefined,
    tellsResult: report.tellsResult || undefined,
    createdAt: time(report.at),
    expiresAt: time(report.deadline),
  };
  if ("question" in subject) {
    const choices: Choice[] = ["answer", "deny"];
    return { ...common, choices, offered: choices };
  }

  const { call, classes, queue, onceOnly } = subject;
  const choices = choicesFor(call.smartDenied ?? false, subject.allowPermanent);
  const shared = queue === SHARED_SESSION && !origin.kind;
  const answerable = subject.answerable ?? (reporter.answerEverywhere || hasNoOwnPrompt(origin, shared));
  // A subagent asks under a key that is not its own, so a grant for that session would reach others.
  const hasSession = !shared && !origin.subagent;
  const offered = choices.filter((choice) => {
    if (!answerable) return false;
    return choice === "session" ? !onceOnly && hasSession : choice !== "always" || !onceOnly;
  });
  const session = isRun(origin) ? origin.session : `${origin.session} ${origin.sessionId}`;
  return {
    ...common,
    choices,
    offered,
    reach: reachFor(offered, classes, queue),
    grantable: onceOnly ? undefined : { session: hasSession ? session : null },
    gated: classes.some((name) => name.startsWith("plugin_rule:")) || undefined,
    unattended: subject.unattended || undefined,
    sourceGrant: { classes, session: queue },
    resumable: origin.platform === OUR_PLATFORM && !origin.subagent && !onceOnly && !call.touchesShonin,
  };
}

/** For a plugin that does not tie other platforms' buttons to their asks: one left over would approve the next. */
function hasNoOwnPrompt({ platform }: Origin, shared: boolean): boolean {
  return shared || platform === OUR_PLATFORM || platform === API_PLATFORM;
}

/** `conversation` is where the ask was made, and so where any answer but ours was given. */
export function outcomeOf(ending: Ending, conversation: string, session?: Ask["session"]): Outcome {
  const waitedMs = ending.waited && Math.round(ending.waited * 1000);
  return { ...howItEnded(ending, withoutLabel(conversation, session)), waitedMs };
}

/** The repo and the task say nothing of who answered. */
function withoutLabel(name: string, session: Ask["session"]): string {
  const { repo, task } = session ?? {};
  const start = repo && name.startsWith(`${repo}, `) ? repo.length + 2 : 0;
  return name.slice(start, task && name.endsWith(`: ${task}`) ? -task.length - 2 : undefined);
}

function howItEnded({ how, choice, decision }: Ending, conversation: string): Outcome {
  switch (how) {
    case "answered": {
      const where = /^(run_|API request)/.test(conversation)
        ? "another client of Hermes's API"
        : conversation;
      if (choice === "unknown") return { state: choice, cause: null };
      return choice ? { choice, decision, where } : { state: "cancelled", cause: "answered_at_source" };
    }
    case "timeout":
      return { state: "expired", cause: how };
    case "stopped":
    case "turn_ended":
      return { state: "cancelled", cause: how };
    case "unknown":
      return { state: how, cause: null };
    default:
      return { state: "blocked", cause: how };
  }
}
