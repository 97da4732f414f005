// The bridge's ids for a gateway's conversations. Only this folder and `adapter` take them apart.
import type { Origin } from "../protocol/link.js";

export const OUR_PLATFORM = "shonin";
export const API_PLATFORM = "api_server";

export const chatId = (gateway: string, chat: string): string => `${gateway}/chat/${chat}`;
export const runId = (gateway: string, run: string): string => `${gateway}/run/${run}`;

export function isRun({ platform, session }: Pick<Origin, "platform" | "session">): boolean {
  return platform === API_PLATFORM && /^run_\w+$/.test(session);
}

/** A reply to a run is a later turn of the run's conversation, and Hermes's runs know nothing of it. */
export function isRunItself(origin: Origin): boolean {
  return isRun(origin) && origin.kind !== "api";
}

export function conversationIdOf(
  gateway: string,
  origin: Pick<Origin, "platform" | "session" | "chat">,
): string {
  if (origin.platform === OUR_PLATFORM) return chatId(gateway, origin.chat);
  if (isRun(origin)) return runId(gateway, origin.session);
  return `${gateway}/other/${encodeURIComponent(origin.session.toWellFormed())}`;
}

/** What each kind of turn outside a chat or a run is called, given what tells it from others of its kind. */
const PLACES = new Map<string | undefined, (name: string) => string>([
  ["api", (path) => `API request ${path}`],
  ["cli", () => "Hermes CLI"],
  ["tui", () => "Hermes TUI"],
  ["webhook", (route) => `webhook ${route.replace(/^webhook\//, "")}`],
  ["cron", (job) => `cron job ${job}`],
  ["kanban", (task) => `kanban task ${task}`],
  ["query", () => "hermes chat -q"],
  ["background", () => "a background task"],
]);

/** Raw. */
export function conversationNameOf(origin: Origin): string {
  const name = placeOf(origin).trim();
  return origin.subagent ? `${name} (subagent)` : name;
}

function placeOf(origin: Origin): string {
  const { kind, platform, session, chat, chatName } = origin;
  if (isRun(origin)) return session;
  const known = PLACES.get(kind);
  if (known) return known(chatName || chat);
  if (!platform) return "a cron job or background task";
  return `${platform === OUR_PLATFORM ? "chat" : platform} ${chatName || chat}`;
}

export function splitId(conversation: string): { gateway: string; kind: string; name: string } {
  const [gateway = "", kind = "", ...name] = conversation.split("/");
  return { gateway, kind, name: name.join("/") };
}
