// `.env` as python-dotenv reads it. The values that we write are plain words, which need no quotes.
import { type Format, insertLines, nextLine, SyntaxProblem, splice } from "./format.js";

const BINDING =
  /^[ \t]*(?:export[ \t]+)?'?([^\s=#']+)'?[ \t]*=[ \t]*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<=[ \t])(?=#)|[^\r\n]*?(?=[ \t]+#|[ \t]*$))/dgms;

function bindings(text: string) {
  return [...text.matchAll(BINDING)].map((match) => {
    const [, key = "", raw = ""] = match;
    const [start = 0, end = 0] = match.indices?.[2] ?? [];
    const quote = /^["']/.exec(raw)?.[0] ?? "";
    const closed = raw.length > 1 && raw.endsWith(quote) && /^[ \t]*(#|\r|\n|$)/.test(text.slice(end));
    if (quote && !closed) throw new SyntaxProblem(`the quotes in ${key} do not match`, start);
    const value = quote ? raw.slice(1, -1).replaceAll(`\\${quote}`, quote) : raw;
    return { key, value, quote, line: match.index, start, end };
  });
}

function find(text: string, key: unknown) {
  return bindings(text).findLast((binding) => binding.key === key);
}

export const env: Format = {
  parse: (text) => Object.fromEntries(bindings(text).map(({ key, value }) => [key, value])),
  offsetOf: (text, [key]) => find(text, key)?.start ?? 0,
  set(text, [key], value) {
    const old = find(text, key);
    if (!old) return value === undefined ? text : insertLines(text, text.length, [`${key}=${value}`]);
    if (value === undefined) return splice(text, old.line, nextLine(text, old.end));
    const gap = !old.quote && text[old.end] === "#" ? " " : "";
    return splice(text, old.start, old.end, `${old.quote}${value}${old.quote}${gap}`);
  },
};
