import type { ChatStatus } from "../../protocol/reach.js";
import type { Board } from "./board.js";
import type { Health } from "./health.js";

/** A chat service while it is on. It works until `health.end()`. */
export interface Connection {
  health: Health;
  /** Undefined while there is no chat to send to. */
  board?: Board;
  /** Throws a `ChatFailure` unless the service answers. It sends the person nothing. */
  probe(): Promise<unknown>;
  /** Its settings have changed. */
  refresh(): void;
  status(): Pick<ChatStatus, "url" | "codeExpiresAt" | "replies">;
}

/** One service's part of chats.json. A change takes effect at once. */
export interface Slot<Settings> {
  get(): Settings | undefined;
  set(settings: Settings | undefined): void;
}

export const DEFAULT_CHOICES = { onFinished: true, quietHours: null };

export function withoutSlash(url: string): string {
  return new URL(url).href.replace(/\/+$/, "");
}
