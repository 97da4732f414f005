import {
  applyEdits,
  findNodeAtLocation,
  modify,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { type Format, lineEnding, SyntaxProblem, splice } from "./format.js";

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

function nodeAt(text: string, at: (string | number)[]) {
  const root = parseTree(text, [], LENIENT);
  return root && findNodeAtLocation(root, at);
}

/** JSON, with comments and trailing commas tolerated and kept. */
export const json: Format = {
  parse(text) {
    const errors: ParseError[] = [];
    const data = parse(text, errors, LENIENT);
    const [first] = errors;
    if (!first) return data === undefined ? {} : data;
    const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
    throw new SyntaxProblem(words.toLowerCase(), first.offset);
  },
  offsetOf: (text, at) => nodeAt(text, at)?.offset ?? 0,
  set(text, at, value) {
    const node = nodeAt(text, at);
    const before = node?.parent?.type === "array" ? node.parent.children?.[Number(at.at(-1)) - 1] : undefined;
    // jsonc-parser leaves a character behind when it removes the last item of a list written on one line.
    if (value === undefined && node && before) {
      return splice(text, before.offset + before.length, node.offset + node.length);
    }
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const eol = lineEnding(text);
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length, eol };
    return applyEdits(text || `{}${eol}`, modify(text || `{}${eol}`, at, value, { formattingOptions }));
  },
};
