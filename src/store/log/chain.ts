import { hash } from "node:crypto";
import type { Decider } from "../../protocol/ask.js";
import type { Checkpoint } from "../../protocol/log.js";
import type { AskRecord, Decision } from "../../queue/record.js";

/** The body of a link about an ask. Exports hold it too, so its format is kept. */
interface LogEntry {
  format: 1;
  seq: number;
  record: AskRecord;
}

/** A signed change to the rules, or a pause. What changed is only in the message, so the two cannot disagree. */
export interface ChangeRecord {
  at: string;
  by: Decider;
  proof: NonNullable<Decision["proof"]>;
}

interface ChangeEntry {
  format: 2;
  seq: number;
  change: ChangeRecord;
}

export interface PruneRecord {
  at: string;
  before: string;
  by: { kind: "device" | "host" | "setting"; id: string | null; name: string };
  /** The last entry that it took. */
  through: number;
  /** The `checkpointHash` of the checkpoint that it left. */
  checkpoint: string;
}

interface PruneEntry {
  format: 2;
  seq: number;
  prune: PruneRecord;
}

export type Entry = LogEntry | ChangeEntry | PruneEntry;

export function timeOf(entry: Entry): string {
  if (entry.format === 1) return entry.record.ask.settledAt ?? "";
  return "prune" in entry ? entry.prune.at : entry.change.at;
}

export function checkpointHash(checkpoint: Checkpoint): string {
  return hash("sha256", JSON.stringify(checkpoint));
}

/** For the rule at this place in a signed message. */
export function ruleIdOf({ publicKey, signature }: ChangeRecord["proof"], index: number): string {
  return `r-${hash("sha256", `${publicKey}\n${signature}\n${index}`).slice(0, 12)}`;
}

/** The first link follows the bridge's id. */
export function linkHash(previous: string, body: string): string {
  return hash("sha256", `${previous}\n${body}`);
}
