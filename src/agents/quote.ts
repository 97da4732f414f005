/** The command line that a POSIX shell would split into exactly these words. */
export function commandLine(words: string[]): string {
  const isPlain = (word: string, index: number): boolean =>
    /^[\w@%+:,./][\w@%+=:,./-]*$|^-[\w@%+=:,./-]*$/.test(word) && !(index === 0 && word.includes("="));
  return words
    .map((word, index) => (isPlain(word, index) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}

/** The words of a line that `commandLine` wrote. */
export function wordsOf(line: string): string[] {
  const words = line.match(/(?:'[^']*'|\\.|[^\s'\\])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|\\(.)/g, "$1$2"));
}
