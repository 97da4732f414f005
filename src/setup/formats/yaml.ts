// The yaml library finds the place and renders the value; the rest of the text is never rewritten.
import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  type Node,
  type Pair,
  parseDocument,
  stringify,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { type KeyPath, valueAt } from "../../home/values.js";
import { type Format, insertLines, lineStart, nextLine, SyntaxProblem, splice, withValue } from "./format.js";

/** As PyYAML reads it: `off` is a boolean, `<<` merges, and the last of two equal keys wins. */
const DIALECT = { version: "1.1", uniqueKeys: false, logLevel: "error", prettyErrors: false } as const;
const STYLE = { ...DIALECT, lineWidth: 0, aliasDuplicateObjects: false, flowCollectionPadding: false };

type Collection = YAMLMap | YAMLSeq;
type Item = Pair | Node;

export const yaml: Format = { parse: (text) => dataOf(read(text)), set, offsetOf };

function read(text: string): Document {
  const document = parseDocument(text, DIALECT);
  const [error] = document.errors;
  if (error) throw new SyntaxProblem(error.message, error.pos[0]);
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) throw new SyntaxProblem(`*${alias.source} has no anchor`, startOf(alias));
    },
  });
  return document;
}

function dataOf(document: Document): unknown {
  return document.toJS({ maxAliasCount: 10_000 }) ?? {};
}

function offsetOf(text: string, at: KeyPath): number {
  const node = read(text).getIn(at, true);
  return isNode(node) ? startOf(node) : 0;
}

function set(text: string, at: KeyPath, value: unknown): string {
  const document = read(text);
  const data = dataOf(document);
  const wanted = withValue(data, at, value);
  let node: unknown = document.contents;
  if (!isCollection(node)) {
    if (!isNode(node)) return insertLines(text, text.length, blockLines(wanted, 0));
    const emptied = splice(text, startOf(node), endOf(text, node));
    return insertLines(emptied, nextLine(emptied, startOf(node)), blockLines(wanted, 0));
  }

  for (const [depth, key] of at.entries()) {
    const parent = node as Collection;
    const here = at.slice(0, depth + 1);
    const item = itemOf(parent, key);
    if (!item) return value === undefined ? text : append(text, parent, key, valueAt(wanted, here));
    node = isPair(item) ? item.value : item;

    // What else refers to this value must keep the old one, so it gets a copy.
    const alias = aliasOf(document, node);
    if (alias) return set(replaceNode(text, alias, inline((node as Node).toJS(document))), at, value);
    if (depth < at.length - 1 && isAlias(node)) {
      const own = isMap(node.resolve(document)) ? `{<<: *${node.source}}` : inline(valueAt(data, here));
      return set(replaceNode(text, node, own), at, value);
    }
    if (depth < at.length - 1) continue;
    if (value !== undefined) return replace(text, parent, item, value);
    const removed = remove(text, parent, item);
    // A block collection with no items would read as null.
    const emptied = !parent.flow && parent.items.length === 1 && depth > 0;
    return emptied ? set(removed, at.slice(0, -1), isMap(parent) ? {} : []) : removed;
  }
  return text;
}

function itemOf(parent: Collection, key: string | number): Item | undefined {
  if (!isMap(parent)) return parent.items[Number(key)] as Item | undefined;
  return parent.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key);
}

function aliasOf(document: Document, target: unknown): Alias | undefined {
  let found: Alias | undefined;
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document) === target) found = alias;
    },
  });
  return found;
}

function append(text: string, parent: Collection, key: string | number, value: unknown): string {
  const entry = isMap(parent) ? { [key]: value } : [value];
  const last = parent.items.at(-1) as Item | undefined;
  if (parent.flow) {
    const offset = last ? endOf(text, last) : startOf(parent) + 1;
    const separator = !last ? "" : text[offset - 1] === ":" ? " , " : ", ";
    return splice(text, offset, offset, separator + inline(entry).slice(1, -1));
  }
  const lines = blockLines(entry, indentAt(text, startOf(parent)));
  return insertLines(text, nextLine(text, endOf(text, last ?? parent)), lines);
}

function replace(text: string, parent: Collection, item: Item, value: unknown): string {
  if (!isPair(item)) return replaceNode(text, item, inline(value));
  const keyEnd = endOf(text, item.key as Node);
  const afterColon = keyEnd + (/^\s*:/.exec(text.slice(keyEnd))?.[0].length ?? 0);
  const end = Math.max(afterColon, endOf(text, item));
  if (parent.flow) return splice(text, keyEnd, end, `: ${inline(value)}`);
  if (value === null) return splice(text, afterColon, end);
  if (typeof value !== "object" || Object.keys(value).length === 0) {
    return splice(text, afterColon, end, ` ${inline(value)}`);
  }
  const emptied = splice(text, afterColon, end);
  const lines = blockLines(value, indentAt(text, startOf(parent)) + 2);
  return insertLines(emptied, nextLine(emptied, afterColon), lines);
}

function remove(text: string, parent: Collection, item: Item): string {
  const [start, end] = [startOf(item), endOf(text, item)];
  if (!parent.flow) return splice(text, lineStart(text, start), nextLine(text, end));
  const commaAfter = /^\s*,[ \t]*/.exec(text.slice(end))?.[0];
  if (commaAfter) return splice(text, start, end + commaAfter.length);
  const commaBefore = /,\s*$/.exec(text.slice(startOf(parent), start))?.[0] ?? "";
  return splice(text, start - commaBefore.length, end);
}

function replaceNode(text: string, node: Node, source: string): string {
  return splice(text, startOf(node), endOf(text, node), source);
}

function startOf(item: Item): number {
  return (isPair(item) ? (item.key as Node) : item).range?.[0] ?? 0;
}

/** Just past the item's last character: the comments and blank lines that follow are not part of it. */
function endOf(text: string, item: Item): number {
  if (isPair(item)) return endOf(text, (item.value ?? item.key) as Node);
  if (isCollection(item) && !item.flow) return endOf(text, item.items.at(-1) as Item);
  const end = item.range?.[1] ?? 0;
  // Blank lines belong to a block scalar that keeps them.
  const keepsBlankLines = /^[|>]\d?\+/.test(text.slice(startOf(item), end));
  return keepsBlankLines ? end - 1 : text.slice(0, end).trimEnd().length;
}

function indentAt(text: string, offset: number): number {
  return text.slice(lineStart(text, offset)).search(/[^ ]/);
}

function inline(value: unknown): string {
  const oneLine = { collectionStyle: "flow", blockQuote: false, doubleQuotedAsJSON: true } as const;
  const rendered = stringify(value, { ...STYLE, ...oneLine }).trimEnd();
  return rendered.includes("\n") ? JSON.stringify(value) : rendered;
}

function blockLines(value: unknown, indent: number): string[] {
  const lines = stringify(value, STYLE).trimEnd().split("\n");
  return lines.map((line) => " ".repeat(indent) + line);
}
