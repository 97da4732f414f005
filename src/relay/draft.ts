// Turns a source's request into an ask: its card, and which of its lasting choices may be offered.

import { fill } from "../consent/facts/phrase.js";
import {
  filesStateOf,
  fingerprintOf,
  heldReachOf,
  type PreparedCall,
  prepareCall,
  prepareQuestion,
  presentLine,
  valuePresenter,
} from "../consent/index.js";
import type { Ask } from "../protocol/ask.js";
import type { Call, Question } from "../protocol/call.js";
import { mayAnswer } from "../queue/may-answer.js";
import type { Insight } from "../queue/ports.js";
import type { AskDraft, CallContext } from "../queue/record.js";
import type { AskRequest } from "../queue/request.js";
import { sessionName } from "../queue/sessions.js";

/** Who asks. A source never names itself: whoever has checked its credential does. */
export interface Asker {
  source: Ask["source"];
  /** What the card calls it. Raw. */
  name: string;
  /** Absent for a source that the bridge itself dials. */
  credential?: string;
  /** The life of its process, if it tells. */
  boot?: string;
  /** It is one of several processes of its source, and the only way to its own asks. */
  isOneOfSeveral?: boolean;
}

export function processRoute({ source, boot }: Asker): string {
  return `${source.id}/${boot}`;
}

/** It is all data, so that another thread can make it. */
export interface Drafted {
  draft: AskDraft;
  secrets: string[];
  /** A question has none. */
  reading?: Pick<PreparedCall, "facts" | "setting">;
}

export function insightOf({ reading, secrets }: Omit<Drafted, "draft">, key: Buffer): Insight | undefined {
  if (!reading) return undefined;
  const { facts, setting } = reading;
  return { facts, word: (phrase) => fill(phrase, valuePresenter(secrets, key, setting)) };
}

export function draftOf(request: AskRequest, who: Asker, key: Buffer): Drafted {
  const { subject, conversation, grantable, gated, ...given } = request;
  const names = { agent: who.name, conversation: conversation.name };
  const made = "call" in subject ? prepareCall(subject.call, names, key) : undefined;
  const { secrets, shown, digest, card } =
    made ?? prepareQuestion((subject as { question: Question }).question, names, key);
  const draft: AskDraft = {
    ...given,
    shown,
    digest,
    card,
    kind: "call" in subject ? "approval" : "question",
    source: who.source,
    credential: who.credential,
    boot: who.boot,
    route: who.isOneOfSeveral ? processRoute(who) : undefined,
    conversation: {
      id: conversation.id,
      name: sessionName(presentLine(conversation.name, key, secrets), request.session),
    },
  };
  if (!made || !("call" in subject)) return { draft: { ...draft, ...briefly(draft) }, secrets };
  const reading = { facts: made.facts, setting: made.setting };
  const context = contextOf(subject.call, gated);
  return { draft: { ...draft, ...lastingOf(subject.call, request, draft, key), context }, secrets, reading };
}

function contextOf({ kind, target, sandbox, place }: Call, gated: boolean | undefined): CallContext {
  const { links, ...where } = place ?? {};
  return { kind, target, sandbox, gated, place: place && (where as CallContext["place"]) };
}

type Lasting = Pick<AskDraft, "offered" | "reach" | "terms" | "resumable">;

/** A lasting choice is offered only where a grant could then answer the same call. */
function lastingOf(call: Call, { grantable, reach = {} }: AskRequest, draft: AskDraft, key: Buffer): Lasting {
  if (call.sandbox === "unknown" || !mayAnswer({ kind: "grant" }, { ask: draft }, "once"))
    return briefly(draft);
  const { offered } = draft;
  if (!grantable) return { offered, reach };
  const { session, essence = call } = grantable;
  const held = heldReachOf(call.sandbox);
  const holdsSession = offered.includes("session") && !reach.session;
  const offersGrants = offered.includes("session") || offered.includes("always");
  const narrow =
    session === null ? { time: held.time } : { conversation: held.conversation, time: held.time };
  return {
    offered,
    reach: offersGrants ? { ...(holdsSession && { session: held.session }), ...reach, ...narrow } : {},
    terms: {
      fingerprint: fingerprintOf(essence, key),
      session,
      holdsSession,
      sandbox: call.sandbox,
      ...filesStateOf(call, key),
    },
  };
}

/** For an ask whose answer holds for this one time. What is not shown whole can only be denied. */
function briefly({ offered, card, resumable }: AskDraft): Lasting {
  const brief = card.denyOnly ? ["deny"] : ["once", "answer", "deny"];
  return {
    offered: offered.filter((choice) => brief.includes(choice)),
    reach: {},
    resumable: resumable && !card.denyOnly,
  };
}
