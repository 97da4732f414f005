// Finds out whether a Telegram bot is one that Hermes already polls.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../home/files.js";
import { findHermesHome, rootOf } from "./hermes-home.js";
import { hermesHomesSetUp } from "./uninstall.js";

/** Where a Hermes of this user, in any profile, is given this bot. A bot keeps its number when its token is renewed. */
export function hermesUsingBot(home: string, token: string): string | undefined {
  const bot = /^\d+:/.exec(token)?.[0];
  if (!bot) return undefined;
  const homes = [findHermesHome(), ...hermesHomesSetUp(home)]
    .map(rootOf)
    .filter(existsSync)
    .flatMap(withProfiles);
  if (homes.length > 0 && process.env.TELEGRAM_BOT_TOKEN?.startsWith(bot)) return "TELEGRAM_BOT_TOKEN";
  // Hermes takes a token under several keys, so every line counts that is not a comment.
  const mention = new RegExp(`^[^#\\n]*(?<![\\w.-])${bot}[\\w-]`, "m");
  return homes
    .flatMap((folder) => [".env", "config.yaml", "gateway.json"].map((name) => join(folder, name)))
    .find((file) => mention.test(readIfPresent(file) ?? ""));
}

function withProfiles(root: string): string[] {
  const folder = join(root, "profiles");
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return [root, ...entries.flatMap((entry) => (entry.isFile() ? [] : [join(folder, entry.name)]))];
}
