import type { ParsedParams } from "../../protocol/catalogue.js";
import type { PushStatus } from "../../protocol/push.js";
import type { Database } from "../../store/database.js";

export interface Subscription extends Omit<PushStatus, "service"> {
  endpoint: string | null;
  p256dh: string;
  auth: string;
}

/** One subscription for each paired device that has turned push on. A revoked device has none. */
export class Subscriptions {
  constructor(private readonly db: Database) {}

  all(): Subscription[] {
    const rows = this.db.all<Omit<Subscription, "quietHours"> & { quietHours: string | null }>(
      `SELECT device, name, endpoint, p256dh, auth, show_text AS showText, show_allow AS showAllow,
              on_finished AS onFinished, quiet_hours AS quietHours, last_at AS lastAt, last_error AS lastError
       FROM push_subscriptions JOIN credentials ON id = device WHERE revoked_at IS NULL ORDER BY credentials.rowid`,
    );
    return rows.map((row) => ({
      ...row,
      showText: Boolean(row.showText),
      showAllow: Boolean(row.showAllow),
      onFinished: Boolean(row.onFinished),
      quietHours: JSON.parse(row.quietHours ?? "null"),
    }));
  }

  of(device: string): Subscription | undefined {
    return this.all().find((subscription) => subscription.device === device);
  }

  /** A browser that is paired anew keeps its endpoint, so that replaces the row of the device it was before. */
  save(device: string, request: ParsedParams<"push.subscribe">): void {
    const before = this.of(device);
    const { endpoint, keys, showText, showAllow } = request;
    const { onFinished = before?.onFinished ?? true, quietHours = before?.quietHours ?? null } = request;
    const last = before?.endpoint === endpoint ? before : undefined;
    this.db.run(
      `INSERT OR REPLACE INTO push_subscriptions
         (device, endpoint, p256dh, auth, show_text, show_allow, on_finished, quiet_hours, last_at, last_error)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[device, endpoint, keys.p256dh, keys.auth, Number(showText), Number(showAllow)],
      ...[Number(onFinished), quietHours && JSON.stringify(quietHours)],
      ...[last?.lastAt ?? null, last?.lastError ?? null],
    );
  }

  remove(device: string): void {
    this.db.run("DELETE FROM push_subscriptions WHERE device = ?", device);
  }

  /** By endpoint, so that a late answer about an old one cannot touch the one that replaced it. */
  record(endpoint: string, error: string | null, isGone: boolean): void {
    this.db.run(
      "UPDATE push_subscriptions SET last_at = ?, last_error = ?, endpoint = ? WHERE endpoint = ?",
      ...[new Date().toISOString(), error, isGone ? null : endpoint, endpoint],
    );
  }
}

/** An endpoint is a secret, since it says where to push. Only its host is told. */
export function statusOf({ endpoint, p256dh, auth, ...status }: Subscription): PushStatus {
  return { ...status, service: endpoint && new URL(endpoint).hostname };
}
