import { hash } from "node:crypto";
import type { AskRecord } from "../../queue/record.js";

/** The body of a link. Exports hold it too, so its format is kept. */
export interface LogEntry {
  format: 1;
  seq: number;
  record: AskRecord;
}

export function entryBody(seq: number, record: AskRecord): string {
  const entry: LogEntry = { format: 1, seq, record };
  return JSON.stringify(entry);
}

/** The first link follows the bridge's id. */
export function linkHash(previous: string, body: string): string {
  return hash("sha256", `${previous}\n${body}`);
}
