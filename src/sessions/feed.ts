import { escapeLine, previewCall } from "../consent/index.js";
import type { Activity } from "../protocol/conversations.js";
import type { ActivityLog } from "../queue/sessions.js";
import type { Secrets } from "../relay/secrets.js";
import type { Database } from "../store/database.js";

/** Activity is a view of recent turns, not a record: only this much is kept, over all conversations. */
const KEPT = 5000;
const SHOWN = 200;
const TEXT_LENGTH = 50_000;

/** What agents say and do, masked and escaped before it is stored or sent. */
export class ActivityFeed implements ActivityLog {
  constructor(
    private readonly db: Database,
    private readonly secrets: Secrets,
    private readonly announce: (activity: Activity) => void,
  ) {}

  /** `text` and `tool` are raw. */
  add(conversation: string, kind: Activity["kind"], text = "", tool: string | null = null): void {
    this.store(conversation, kind, this.secrets.present(conversation, text, TEXT_LENGTH), tool);
  }

  toolStarted(conversation: string, tool: string, rawArguments: Record<string, unknown>): void {
    const { line, secrets } = previewCall({ tool, arguments: rawArguments }, this.secrets.key);
    this.secrets.remember(conversation, secrets);
    this.store(conversation, "tool_started", line, tool);
  }

  recent(conversation: string, before = Number.MAX_SAFE_INTEGER): Activity[] {
    const sql = "SELECT * FROM activity WHERE conversation = ? AND seq < ? ORDER BY seq DESC LIMIT ?";
    return this.db.all<Activity>(sql, conversation, before, SHOWN).reverse();
  }

  /** Whether the person has spoken, or another tool has started, since that time. */
  hasMovedOn(conversation: string, since: string): boolean {
    const sql = "SELECT 1 FROM conversation_moves WHERE conversation = ? AND at > ?";
    return this.db.get(sql, conversation, since) !== undefined;
  }

  /** Deletes a few lines from before that time, and says whether there were any. */
  forgetSomeBefore(time: string): boolean {
    const sql = "DELETE FROM activity WHERE seq IN (SELECT seq FROM activity WHERE at < ? LIMIT 100)";
    return this.db.run(sql, new Date(time).toISOString()).changes > 0;
  }

  private store(conversation: string, kind: Activity["kind"], text: string, tool: string | null): void {
    const row = { conversation, at: new Date().toISOString(), kind, tool: tool && escapeLine(tool), text };
    const seq = this.db.transaction(() => {
      const { lastInsertRowid } = this.db.run(
        "INSERT INTO activity (conversation, at, kind, tool, text) VALUES (@conversation, @at, @kind, @tool, @text)",
        row,
      );
      this.db.run("DELETE FROM activity WHERE seq <= ?", Number(lastInsertRowid) - KEPT);
      if (kind === "said" || kind === "tool_started") {
        this.db.run("INSERT OR REPLACE INTO conversation_moves VALUES (?, ?)", conversation, row.at);
      }
      return Number(lastInsertRowid);
    });
    this.announce({ seq, ...row });
  }
}
