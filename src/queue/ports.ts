// What the queue needs from the rooms around it. They implement these; the queue imports none of them.
import type { Choice } from "../protocol/ask.js";
import type { AskRecord, Decision } from "./record.js";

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
  closedByKey(sourceId: string, key: string): AskRecord | undefined;
}

/** Both members run inside the commit that they belong to. */
export interface StandingGrants {
  /** Spends a grant on a new ask, if one covers it. */
  answer(record: AskRecord): Decision | null;
  /** Makes the grant that a closed ask's decision asked for. */
  record(record: AskRecord): void;
}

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
  /** Throws a ShoninError if the decision cannot be delivered now. Nothing has been recorded yet. */
  check(record: AskRecord, choice: Verdict["choice"]): void;
  /**
   * Sends the decision to that very call, at most once, and does not wait. The source then reports
   * through `queue.settle`, or `relay.refused`. If it stays silent, the ask becomes `unknown`.
   */
  deliver(record: AskRecord, verdict: Verdict): void;
  /** For a source that can deny all of a conversation's asks only in one step. */
  denyAll?(denials: { record: AskRecord; verdict: Verdict }[]): void;
  /** A confirmation is overdue: find out what became of the ask. */
  reread?(record: AskRecord): void;
}
