import type { Database } from "../../store/database.js";
import type { Drawing } from "./service.js";

/** What a button does. */
export interface Action {
  choice: "once" | "deny" | "answer";
  option?: number;
}

/** A message in a chat: an ask's card, or the news that a session's turn is over. */
export interface Post {
  kind: "ask" | "turn";
  /** The ask's or the session's id. */
  subject: string;
  /** The ask's digest, or a mark of the turn. Whatever is answered here is about this and nothing else. */
  digest: string;
  /** Null until the service has taken it. */
  message: string | null;
  /** What the service last took for it. Null if it must be drawn again. */
  drawn: Drawing | null;
  /** Something has been sent since, which the service may have taken without saying so. */
  isInDoubt?: boolean;
  /** The buttons that have not been used. */
  buttons: (Action & { token: string })[];
  /** Why the last press came to nothing. */
  trouble?: string;
  /** Since when nothing has waited on it. */
  idleSinceMs?: number;
}

/** For this long an outcome can still be corrected, and a turn can be replied to. */
const KEEP_MS = 3 * 86_400_000;

/** One place's messages. Each change is committed before it is acted on. */
export class Posts {
  private readonly bySubject = new Map<string, Post>();

  constructor(
    private readonly db: Database,
    private readonly place: string,
  ) {
    for (const row of db.all<{ post: string }>("SELECT post FROM chat_posts WHERE place = ?", place)) {
      const post: Post = JSON.parse(row.post);
      this.bySubject.set(post.subject, post);
    }
  }

  static keepOnly(db: Database, places: string[]): void {
    const sql = "DELETE FROM chat_posts WHERE place NOT IN (SELECT value FROM json_each(?))";
    db.run(sql, JSON.stringify(places));
  }

  all(): Post[] {
    return [...this.bySubject.values()];
  }

  get(subject: string): Post | undefined {
    return this.bySubject.get(subject);
  }

  save(post: Post): Post {
    const sql = "INSERT OR REPLACE INTO chat_posts (place, subject, post) VALUES (?, ?, ?)";
    this.db.run(sql, this.place, post.subject, JSON.stringify(post));
    this.bySubject.set(post.subject, post);
    return post;
  }

  /** Changes the post as it is now, which may not be as it was before a wait. */
  update(subject: string, changes: Partial<Post>): void {
    const post = this.get(subject);
    if (post) this.save({ ...post, ...changes });
  }

  remove(subject: string): void {
    this.db.run("DELETE FROM chat_posts WHERE place = ? AND subject = ?", this.place, subject);
    this.bySubject.delete(subject);
  }

  prune(): void {
    const old = this.all().filter(({ idleSinceMs = Infinity }) => idleSinceMs < Date.now() - KEEP_MS);
    if (old.length === 0) return;
    this.db.transaction(() => {
      for (const { subject } of old) this.remove(subject);
    });
  }
}
