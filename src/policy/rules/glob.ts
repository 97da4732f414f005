// A rule's glob. It does not become a regular expression, because one with many stars can take hours over a name
// that nearly fits, and the agent chooses the names.
import { ShoninError } from "../../protocol/errors.js";

/** An escaped character, a set in brackets, a run of stars, or one character. */
const TOKEN = /\\.|\[[!^]?\]?(?:\\.|[^\]\\/])*\]|\*+|./gsu;
const RANGE = /\\?(.)(?:-\\?(.))?/gsu;
const WILD = /^[*?[]/;
const MOST_ALTERNATIVES = 256;

/** A test of one item, or null for any run of items. */
type Piece = ((item: string) => boolean) | null;

export interface Glob {
  /** False if the path lacks some of the glob's plain text. This rules most paths out at little cost. */
  mayFit(path: string): boolean;
  /** The path is relative to where the glob starts. */
  fits(path: string): boolean;
  /** The glob may start at any folder of the path. */
  fitsAnywhere(path: string): boolean;
}

/** Throws a ShoninError that names the cause, if the glob cannot be understood. */
export function parseGlob(glob: string, orBeneath: boolean): Glob {
  const tokens = tokensOf(glob);
  if (tokens.includes("[")) throw refusal("has a [ with no ]. For the character itself, write \\[");
  if (/\[:\w+:\]/.test(glob))
    throw refusal("cannot name a class of characters. Write a range, such as [0-9]");
  const alternatives = withoutBraces(tokens);
  const texts = alternatives.map(plainTexts);
  const fromStart = alternatives.map((each) => [...namePieces(each), ...(orBeneath ? [null] : [])]);
  const fromAnywhere = fromStart.map((pieces) => [null, ...pieces]);
  return {
    mayFit: (path) => texts.some((all) => all.every((text) => path.includes(text))),
    fits: (path) => fitsAny(fromStart, path),
    fitsAnywhere: (path) => fitsAny(fromAnywhere, path),
  };
}

function fitsAny(alternatives: Piece[][], path: string): boolean {
  const names = path.split("/").filter(Boolean);
  return alternatives.some((pieces) => fits(pieces, names));
}

/** After a mismatch only the last run is made longer, so the work is at most the product of the two lengths. */
function fits(pieces: Piece[], items: string[]): boolean {
  let [piece, item, afterRun, runEnd] = [0, 0, -1, 0];
  while (item < items.length) {
    if (pieces[piece] === null) [afterRun, runEnd] = [++piece, item];
    else if (pieces[piece]?.(items[item] as string)) [piece, item] = [piece + 1, item + 1];
    else if (afterRun < 0) return false;
    else [piece, item] = [afterRun, ++runEnd];
  }
  return pieces.slice(piece).every((rest) => rest === null);
}

function tokensOf(glob: string): string[] {
  return glob.match(TOKEN) ?? [];
}

/** Braces with no comma, as in a template's `{{name}}`, are plain text. */
function withoutBraces(tokens: string[]): string[][] {
  const open = tokens.lastIndexOf("{");
  if (open < 0) return [tokens];
  const close = tokens.indexOf("}", open);
  if (close < 0) throw refusal("has a { with no }. For the character itself, write \\{");
  const inside = tokens.slice(open + 1, close);
  const choices = inside.includes(",") ? splitAt(",", inside) : [["\\{", ...inside, "\\}"]];
  const all: string[][] = [];
  for (const choice of choices) {
    all.push(...withoutBraces([...tokens.slice(0, open), ...choice, ...tokens.slice(close + 1)]));
    if (all.length > MOST_ALTERNATIVES)
      throw refusal(`has braces with over ${MOST_ALTERNATIVES} combinations. Make several rules`);
  }
  return all;
}

function splitAt(separator: string, tokens: string[]): string[][] {
  const parts: string[][] = [[]];
  for (const token of tokens) token === separator ? parts.push([]) : parts.at(-1)?.push(token);
  return parts;
}

function plainTexts(tokens: string[]): string[] {
  const parted = tokens.map((token) => (WILD.test(token) ? "/" : plain(token))).join("");
  return parted.split("/").filter((text) => text !== "" && text !== ".");
}

function namePieces(tokens: string[]): Piece[] {
  return splitAt("/", tokens)
    .filter((name) => name.length > 0 && name.join("") !== ".")
    .map((name) => (name.join("") === "**" ? null : nameTest(name)));
}

/** Web frameworks name files like `[id].ts`, so brackets are tried both as a set and as plain text. */
function nameTest(tokens: string[]): Piece {
  const text = tokens.map(plain).join("");
  if (!tokens.some((token) => WILD.test(token))) return (name) => name === text;
  const asText = tokens.flatMap((token) =>
    token.startsWith("[") ? [...token].map((each) => `\\${each}`) : token,
  );
  const readings = (asText.length > tokens.length ? [tokens, asText] : [tokens]).map((each) =>
    each.map(letterPiece),
  );
  return (name) => readings.some((pieces) => fits(pieces, [...name]));
}

function letterPiece(token: string): Piece {
  if (token.startsWith("*")) return null;
  if (token === "?") return () => true;
  const wanted = plain(token);
  if (!token.startsWith("[")) return (letter) => letter === wanted;
  const isNegated = /^\[[!^]/.test(token);
  const ranges = [...token.slice(isNegated ? 2 : 1, -1).matchAll(RANGE)];
  return (letter) => ranges.some(([, from = "", to = from]) => from <= letter && letter <= to) !== isNegated;
}

function plain(token: string): string {
  return token.replace(/^\\(?=.)/su, "");
}

function refusal(problem: string): ShoninError {
  return new ShoninError("bad_request", `The rule's path ${problem}.`);
}
