// What the folders around the queue need from each other. One implements a port, and another is given it.
import type { Ask, Choice, Decider } from "../protocol/ask.js";
import type { Bilingual } from "../protocol/card.js";
import type { AskRecord } from "./record.js";

export interface AskStore {
  /** Runs `work` in one durable commit. If it throws, nothing was written. */
  transaction<T>(work: () => T): T;
  openRecords(): AskRecord[];
  /** A place in the order that has never been used. */
  nextSeq(): number;
  saveRaised(record: AskRecord): void;
  /** Saves an open ask's `Progress` and decisions, at a cost that does not grow with its call. */
  saveProgress(record: AskRecord): void;
  /** Moves a record to the log. For one that is there already, it appends an amendment. */
  saveClosed(record: AskRecord): void;
  closedById(id: string): AskRecord | undefined;
  closedBySeq(seq: number): AskRecord | undefined;
  closedByKey(sourceId: string, key: string): AskRecord | undefined;
}

/**
 * Answers or holds some asks before they reach the person. Its members run inside the queue's commit.
 * `facts` are what `consent` knows of the call. A question has none.
 */
export interface Policy<Facts = unknown> {
  /** Null leaves a new ask to the next policy. It must change nothing: a ruling may yet be refused. */
  consider(record: AskRecord, facts: Facts | undefined): Ruling | null;
  /** For a call that goes to the person. The values in `why` are raw. */
  advise?(
    record: AskRecord,
    facts: Facts,
  ): Pick<Ask, "suggestedRules"> & { why?: Bilingual & { values: string[] } };
  closed?(record: AskRecord): void;
}

/** What Intake knows of a call beyond its card. It is raw, so the queue only passes it to the policies. */
export interface Insight {
  facts: unknown;
  /** Masks and escapes the values of a policy's phrase, and puts them in. */
  word(phrase: Bilingual & { values: string[] }): Bilingual;
}

/** What a policy would do with an ask. The first one that passes `mayAnswer` stands. */
export type Ruling =
  | {
      does: "allow" | "deny";
      by: Decider;
      /** For a rule: the ids of all the rules that it rests on. */
      rules?: string[];
      /** What the agent is told with a denial. Escaped. */
      text?: string;
      /** Counts the use, in the same commit. */
      spend?(): void;
    }
  | {
      /** No later policy is consulted. */
      does: "ask";
      spend?(): void;
    }
  | {
      /** The person is not alerted until the policy passes the ask on. */
      does: "hold";
      by: Decider;
      /** Runs once the ask is committed. */
      take(record: AskRecord): void;
    };

/** A decision on its way to the source. `text` is raw. */
export interface Verdict {
  decision: string;
  choice: Choice | "hand_back";
  text: string | null;
  /** For a question: the index of the option that was picked. */
  option: number | null;
}

/** The way back to whatever raised an ask. */
export interface Source {
  /** For a source whose asks each wait on a connection of their own: whether this one's is open. */
  reaches?(record: AskRecord): boolean;
  /** Throws a ShoninError if the decision cannot be delivered now. Nothing has been recorded yet. */
  check?(record: AskRecord, choice: Verdict["choice"]): void;
  /**
   * Sends the decision to that very call, at most once, and does not wait. The source then reports
   * through its channel's `settle` or `refuse`. If it stays silent, the ask becomes `unknown`.
   */
  deliver(record: AskRecord, verdict: Verdict): void;
  /** For a source that can deny all of a conversation's asks only in one step. */
  denyAll?(denials: { record: AskRecord; verdict: Verdict }[]): void;
  /** A confirmation is overdue: find out what became of the ask. */
  reread?(record: AskRecord): void;
}

/** A grant in a source's own terms: a class of calls, in one session or (null) in all. */
export interface SourceGrant {
  class: string;
  session: string | null;
}

/** A source that keeps grants of its own. `list` and `revoke` reject when it cannot be reached. */
export interface GrantKeeper {
  source: Ask["source"];
  list(): Promise<(SourceGrant & { subject: string; reach: Bilingual })[]>;
  revoke(grant: SourceGrant): Promise<void>;
}

/** A source that can ask its agent to make an unanswered call again. */
export interface Resumer {
  hasMovedOn(ask: Ask): boolean;
  /** Throws if a turn could not be started now. */
  check(ask: Ask): void;
  resume(ask: Ask): Promise<void>;
}
