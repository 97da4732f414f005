// chats.json. It is a private file apart from the database, so that a backup holds no bot's token and no topic.
import { rmSync } from "node:fs";
import { z } from "zod";
import { readIfPresent, writeAtomically } from "../../home/files.js";
import { homeFiles } from "../../home/paths.js";
import { ShoninError } from "../../protocol/errors.js";
import { AlertChoices, Language } from "../../protocol/reach.js";

const Common = AlertChoices.extend({
  url: z.url(),
  language: Language,
  /** Null while nobody can answer there. */
  credential: z.string().nullable(),
});

const TelegramSettings = Common.extend({
  token: z.string(),
  username: z.string(),
  chat: z.object({ id: z.int(), user: z.int() }).nullable(),
  offer: z.object({ hash: z.string(), expiresAt: z.iso.datetime() }).nullable(),
  /** The device that turned replies on. */
  repliesBy: z.string().nullable(),
});
export type TelegramSettings = z.infer<typeof TelegramSettings>;

const NtfySettings = Common.extend({
  topic: z.string(),
  place: z.string(),
  /** Where the buttons post their tokens. */
  answerTopic: z.string(),
});
export type NtfySettings = z.infer<typeof NtfySettings>;

const ChatSettings = z.object({ telegram: TelegramSettings.optional(), ntfy: NtfySettings.optional() });
export type ChatSettings = z.infer<typeof ChatSettings>;

export function readChatSettings(home: string): ChatSettings {
  const path = homeFiles(home).chats;
  const text = readIfPresent(path) ?? "{}";
  try {
    return ChatSettings.parse(JSON.parse(text));
  } catch {
    // The parser's own message would quote the file.
    throw new ShoninError("failed", `${path} is damaged. Remove it, and set your chats up again.`);
  }
}

/** The file exists only while a service is on. */
export function writeChatSettings(home: string, settings: ChatSettings): void {
  const path = homeFiles(home).chats;
  if (Object.values(settings).some(Boolean)) writeAtomically(path, `${JSON.stringify(settings, null, 2)}\n`);
  else rmSync(path, { force: true });
}
