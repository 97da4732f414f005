import type { Ask, Cause, Choice, Decider, NarrowGrant } from "../protocol/ask.js";
import type { Call, Place } from "../protocol/call.js";
import type { DecisionMessage } from "../protocol/decision.js";

/** A decision as it is kept. `text` is escaped and masked; the proof holds what was signed, verbatim. */
export interface Decision {
  id: string;
  choice: DecisionMessage["choice"];
  grant: NarrowGrant | null;
  text: string | null;
  /** For an answer: the option that it picked. Entries of earlier releases lack it. */
  option?: number;
  by: Decider;
  /** For a rule's decision: the ids of all the rules that it rests on. */
  rules?: string[];
  proof: { message: string; signature: string; publicKey: string } | null;
}

/** When a grant that the bridge holds may answer an ask, and be made from it. */
export interface GrantTerms {
  /** Equal for calls that such a grant treats as the same. */
  fingerprint: string;
  /** What "this conversation" means to the source; null where there is no such thing. */
  session: string | null;
  /** The source knows only allow and deny, so `session` makes a grant in the bridge. */
  holdsSession: boolean;
  sandbox?: Call["sandbox"];
  /** For a call with a diff: equal while its files are as the diff found them. */
  files?: string;
  /** The call would leave its files as they are. */
  changesNothing?: boolean;
}

/** What rules need to know of a call, besides what its card shows. It is kept so that a rule can be tried on the log. */
export interface CallContext extends Pick<Call, "kind" | "target" | "sandbox"> {
  place?: Omit<Place, "links">;
  /** The person has told its agent to ask before every call of this tool. */
  gated?: boolean;
}

/** An ask, and what the bridge knows of it that devices do not need. It is replaced, never changed. */
export interface AskRecord {
  readonly ask: Ask;
  /** The source's own name for it. Arrivals merge by this, never by text. */
  readonly key: string;
  /** The id of the credential that it came in with, if it came with one. */
  readonly credential?: string;
  /** The life of the source's process that raised it. */
  readonly boot: string | null;
  /** For a source with several connections at once: the one that reaches this ask. */
  readonly route?: string;
  /** Its agent would have blocked the call for want of a person, so no supervisor may answer it. */
  readonly unattended?: boolean;
  readonly context?: CallContext;
  /** Its source will tell the result of the call, if it is allowed. */
  readonly tellsResult?: boolean;
  /** The person had just typed at the agent's terminal, so the alert can wait. */
  readonly atDesk?: boolean;
  /** Null when no grant may ever answer it. */
  readonly terms: GrantTerms | null;
  /** The source's names for what a lasting choice would grant there, and the session that it is in. */
  readonly sourceGrant: { classes: string[]; session: string } | null;
  /** Whether it offers Allow & retry if it closes unanswered. */
  readonly resumable: boolean;
  /** Every decision sent for it, oldest first. A lost one may still turn out to be the one that counted. */
  readonly decisions: readonly Decision[];
  /** The id of the decision that the source confirmed. */
  readonly winner: string | null;
}

/** The name under which the way back to this ask is attached to the relay. */
export function routeOf({ route, ask }: AskRecord): string {
  return route ?? ask.source.id;
}

/** All that can change in an ask while it is open. */
export type Progress = Pick<
  Ask,
  "state" | "via" | "holder" | "offered" | "createdAt" | "expiresAt" | "cautions" | "session" | "conversation"
>;

type Content = "kind" | "source" | "conversation" | "shown" | "digest" | "card" | "choices" | "offered";

/** An ask with its card made, before it has a place in the queue. */
export type AskDraft = Pick<Ask, Content | "via" | "expiresAt"> &
  Pick<AskRecord, "key"> &
  Partial<Pick<Ask, "reach" | "canHandBack" | "confirmation" | "createdAt" | "session">> &
  Partial<
    Pick<
      AskRecord,
      | "credential"
      | "boot"
      | "route"
      | "unattended"
      | "terms"
      | "sourceGrant"
      | "resumable"
      | "context"
      | "tellsResult"
      | "atDesk"
    >
  >;

/** What became of an ask, in its source's word. `decision` names ours, if that is what settled it. */
export type Outcome = { decision?: string | null; waitedMs?: number } & (
  | { choice: Choice; where?: string }
  | { state: "expired" | "cancelled" | "handed_back" | "blocked"; cause: Cause }
  | { state: "unknown"; cause: null }
);
