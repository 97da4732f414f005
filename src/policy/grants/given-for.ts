import { readShown } from "../../client/shown.js";
import type { Ask } from "../../protocol/ask.js";
import type { Grant } from "../../protocol/grants.js";

const COMMAND_LENGTH = 300;

/** What a person would know the call by, in a list of grants. */
export function givenFor({ shown, card, conversation }: Ask): Grant["givenFor"] {
  const fields = readShown(shown);
  const typed = fields.find(({ role, name }) => role === "argument" && name === "command")?.value;
  const command = card.commands.length > 0 ? (typed ?? card.commands.join("; ")) : null;
  return {
    tool: card.tool,
    command:
      command && command.length > COMMAND_LENGTH
        ? `${command.slice(0, COMMAND_LENGTH).toWellFormed()}…`
        : command,
    folder: fields.find(({ role }) => role === "folder")?.value ?? null,
    conversation: conversation.name,
  };
}
