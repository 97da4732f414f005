import core from "./001-core.js";
import push from "./002-push.js";
import passkeys from "./003-passkeys.js";
import progress from "./004-progress.js";
import rights from "./005-rights.js";
import rules from "./006-rules.js";
import sessions from "./007-sessions.js";
import chats from "./008-chats.js";
import search from "./009-search.js";

/** `user_version` counts those applied. A released migration is never edited: add the next one. */
export const migrations: readonly string[] = [
  core,
  push,
  passkeys,
  progress,
  rights,
  rules,
  sessions,
  chats,
  search,
];
