import type { Ask, CallResult } from "../protocol/ask.js";
import type { AskRecord } from "../queue/record.js";
import type { Database } from "./database.js";

const UNTOLD: CallResult = { failed: null, exitCode: null, output: null };

/** What became of the calls that were allowed. */
export class ResultStore {
  constructor(private readonly db: Database) {}

  addedTo(record: AskRecord): AskRecord {
    return record.tellsResult ? { ...record, ask: { ...record.ask, ...this.of(record.ask) } } : record;
  }

  /** Removes the results of the asks whose last entry in the log is `through` or earlier. */
  removeThrough(through: number): void {
    this.db.run(
      `DELETE FROM results WHERE seq IN (SELECT ask_seq FROM log NOT INDEXED WHERE seq <= @through)
       AND NOT EXISTS (SELECT 1 FROM log WHERE ask_seq = results.seq AND log.seq > @through)`,
      { through },
    );
  }

  private of({ seq }: Ask): Pick<Ask, "running" | "result"> {
    const row = this.db.get<{ result: string | null }>("SELECT result FROM results WHERE seq = ?", seq);
    if (!row) return {};
    return row.result === null ? { running: true } : { running: false, result: JSON.parse(row.result) };
  }

  /** The call runs. Its result may have overtaken the word that it was allowed. */
  await(ask: Ask): void {
    this.db.run("INSERT OR IGNORE INTO results (seq, session) VALUES (?, ?)", ask.seq, sessionOf(ask));
  }

  save(ask: Ask, result: CallResult): void {
    const sql = "INSERT OR REPLACE INTO results (seq, session, result) VALUES (?, ?, ?)";
    this.db.run(sql, ask.seq, sessionOf(ask), JSON.stringify(result));
  }

  /** The sessions, or else the conversations, in which a call runs. */
  awaitedIn(): string[] {
    const rows = this.db.all<{ session: string }>(
      "SELECT DISTINCT session FROM results WHERE result IS NULL",
    );
    return rows.map(({ session }) => session);
  }

  /** Stops waiting for the results of a session's calls, and gives their asks' ids. A late one still counts. */
  giveUp(session: string): string[] {
    const rows = this.db.all<{ id: string }>(
      `UPDATE results SET result = ? WHERE session = ? AND result IS NULL
       RETURNING (SELECT ask_id FROM log WHERE ask_seq = results.seq) AS id`,
      JSON.stringify(UNTOLD),
      session,
    );
    return rows.map(({ id }) => id);
  }
}

function sessionOf({ session, conversation }: Ask): string {
  return session?.id ?? conversation.id;
}
