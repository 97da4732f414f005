// The bridge's ids for a gateway's conversations. Only the Hermes rooms take them apart.
import { escapeLine } from "../consent/index.js";
import type { Origin } from "../protocol/link.js";

export const OUR_PLATFORM = "shonin";
export const API_PLATFORM = "api_server";

export const chatId = (gateway: string, chat: string): string => `${gateway}/chat/${chat}`;
export const runId = (gateway: string, run: string): string => `${gateway}/run/${run}`;

export function isRun({ platform, session }: Pick<Origin, "platform" | "session">): boolean {
  return platform === API_PLATFORM && /^run_\w+$/.test(session);
}

export function conversationIdOf(
  gateway: string,
  origin: Pick<Origin, "platform" | "session" | "chat">,
): string {
  if (origin.platform === OUR_PLATFORM) return chatId(gateway, origin.chat);
  if (isRun(origin)) return runId(gateway, origin.session);
  return `${gateway}/other/${encodeURIComponent(origin.session.toWellFormed())}`;
}

/** Raw. */
export function conversationNameOf(origin: Origin): string {
  const { platform, session, chat, chatName, subagent } = origin;
  const place = platform === OUR_PLATFORM ? "chat" : platform;
  const name = isRun(origin)
    ? session
    : platform
      ? `${place} ${chatName || chat}`.trim()
      : "a cron job or background task";
  return subagent ? `${name} (subagent)` : name;
}

export function conversationOf(gateway: string, origin: Origin): { id: string; name: string } {
  return { id: conversationIdOf(gateway, origin), name: escapeLine(conversationNameOf(origin)) };
}

export function splitId(conversation: string): { gateway: string; kind: string; name: string } {
  const [gateway = "", kind = "", ...name] = conversation.split("/");
  return { gateway, kind, name: name.join("/") };
}
