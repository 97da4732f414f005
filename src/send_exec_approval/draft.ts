// Turns the plugin's reports into asks, and its endings into outcomes.
import { fingerprintOf, type Prepared, prepareCall, prepareQuestion } from "../consent/index.js";
import type { Ask, Choice } from "../protocol/ask.js";
import type { Ending, Origin, Report } from "../protocol/link.js";
import type { AskDraft, Outcome } from "../queue/record.js";
import { choicesFor, reachFor } from "./choices.js";
import { API_PLATFORM, conversationNameOf, conversationOf, isRun, OUR_PLATFORM } from "./conversations.js";

export interface Reporter {
  source: Ask["source"];
  /** Raw. */
  name: string;
  boot: string;
  /** Set for a process that is no gateway. */
  route: string | undefined;
  answerEverywhere: boolean;
  /** What to add to the gateway's clock to get ours. */
  clockOffsetMs: number;
}

/** The key under which subagents ask through a plugin that names no `kind`. */
const SHARED_SESSION = "default";

export function draftOf(
  report: Report,
  reporter: Reporter,
  key: Buffer,
): { draft: AskDraft; secrets: string[] } {
  const { origin, subject } = report;
  const time = (seconds: number): string => new Date(seconds * 1000 + reporter.clockOffsetMs).toISOString();
  const asker = { agent: reporter.name, conversation: conversationNameOf(origin) };
  const { secrets, ...prepared }: Prepared =
    "call" in subject ? prepareCall(subject.call, asker, key) : prepareQuestion(subject.question, asker, key);
  const common = {
    ...prepared,
    key: report.key,
    boot: reporter.boot,
    route: reporter.route,
    source: reporter.source,
    conversation: conversationOf(reporter.source.id, origin),
    via: report.via,
    createdAt: time(report.at),
    expiresAt: time(report.deadline),
  };
  if ("question" in subject) {
    const choices: Choice[] = ["answer", "deny"];
    return { secrets, draft: { ...common, kind: "question", choices, offered: choices } };
  }

  const { call, classes, queue } = subject;
  const choices = choicesFor(call.smartDenied ?? false, subject.allowPermanent);
  const shared = queue === SHARED_SESSION && !origin.kind;
  const onceOnly = subject.onceOnly || call.touchesShonin;
  const answerable = subject.answerable ?? (reporter.answerEverywhere || hasNoOwnPrompt(origin, shared));
  // A subagent asks under a key that is not its own, so a grant for that session would reach others.
  const hasSession = !shared && !origin.subagent;
  const offered = choices.filter((choice) => {
    if (!answerable) return false;
    return choice === "session" ? !onceOnly && hasSession : choice !== "always" || !onceOnly;
  });
  const session = !hasSession
    ? null
    : isRun(origin)
      ? origin.session
      : `${origin.session} ${origin.sessionId}`;
  const grantable = !call.smartDenied && !onceOnly && !prepared.card.denyOnly;
  const draft: AskDraft = {
    ...common,
    kind: "approval",
    choices,
    offered,
    reach: reachFor(offered, classes, queue, session !== null),
    terms: grantable ? { fingerprint: fingerprintOf(call, key), session, holdsSession: false } : null,
    unattended: subject.unattended || undefined,
    sourceGrant: { classes, session: queue },
    resumable: origin.platform === OUR_PLATFORM && !origin.subagent && !onceOnly,
  };
  return { secrets, draft };
}

/** For a plugin that does not tie other platforms' buttons to their asks: one left over would approve the next. */
function hasNoOwnPrompt({ platform }: Origin, shared: boolean): boolean {
  return shared || platform === OUR_PLATFORM || platform === API_PLATFORM;
}

/** `conversation` is where the ask was made, and so where any answer but ours was given. */
export function outcomeOf(ending: Ending, conversation: string): Outcome {
  return { ...howItEnded(ending, conversation), waitedMs: ending.waited && Math.round(ending.waited * 1000) };
}

function howItEnded({ how, choice, decision }: Ending, conversation: string): Outcome {
  switch (how) {
    case "answered": {
      const where = /^(run_|API request)/.test(conversation)
        ? "another client of Hermes's API"
        : conversation;
      return choice ? { choice, decision, where } : { state: "cancelled", cause: "answered_at_source" };
    }
    case "timeout":
      return { state: "expired", cause: how };
    case "stopped":
    case "turn_ended":
      return { state: "cancelled", cause: how };
    default:
      return { state: "blocked", cause: how };
  }
}
