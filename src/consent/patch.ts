// The lines of a patch that name its files, in the format that Codex and Hermes share.

/** As leniently as any agent reads one. Codex also takes U+0085 for a space. */
const HEADER = /^[\s\x85]*\*\*\*\s*(?:(?:Add|Update|Delete|Move)\s+File|Move to):(.*)/s;
/** Agents differ in which spaces they trim from a name, and in what ends its line. */
const PLAIN_HEADER =
  /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (?!\s)[^\p{Cc}\p{Zl}\p{Zp}]+(?<!\s)\r?$/u;

export function namesInPatch(patch: string): string[] {
  return patch.split("\n").flatMap((line) => HEADER.exec(line)?.[1]?.trim() || []);
}

/** Whether an agent might find other files in it than `namesInPatch` does. */
export function isAmbiguousPatch(patch: string): boolean {
  return patch.split("\n").some((line) => HEADER.test(line) && !PLAIN_HEADER.test(line));
}
