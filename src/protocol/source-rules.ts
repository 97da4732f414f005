// What the command line checks too, without loading the messages.

export const AGENT_NAME = {
  pattern: /^(?!hermes)[a-z][a-z0-9_-]{0,31}$/,
  rule: "up to 32 of a-z, 0-9, _ and -, which start with a letter and not with hermes",
};

export const LONGEST_WAIT_MS = 7 * 86_400_000;
