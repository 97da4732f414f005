// Chooses the values to mask. A value is masked everywhere on a card or nowhere: one place where it could
// run, or change what runs, is enough to show it.
import { readShell, type ShellReading } from "../shell/read.js";
import { placesInCode } from "./code-places.js";
import { type Findings, findSecrets } from "./find.js";
import { Allow, DESTROYS, type Passage, uniformPassage } from "./places.js";
import { type Occurrence, searchFor } from "./search.js";
import { SECRET_ADDRESS } from "./shapes.js";
import { isShellScript, placesInShell } from "./shell-places.js";

/** One string of a call, and what will be done with it. */
export interface CallText {
  text: string;
  /** `target` names a file, a host or a tool. `doomed` is given to a tool that destroys. `prose` does nothing. */
  use: "shell" | "code" | "data" | "doomed" | "target" | "prose";
  name?: string;
  /** For `shell`, if it has been read already. */
  reading?: ShellReading;
}

/** Showing one value can uncover a shorter one inside it, which must then be judged where it stands. */
const MAX_ROUNDS = 3;
/** Code within shell within code. Deeper than this, nothing is masked. */
const MAX_DEPTH = 3;
const ENDS_SECRET_ADDRESS = new RegExp(`${SECRET_ADDRESS}$`);

/** Every value that looks like a secret. Enough for text that nobody can approve. */
export function candidatesIn(texts: Pick<CallText, "text" | "name">[]): Map<string, boolean> {
  const values = new Map<string, boolean>();
  for (const { text, name } of texts) findSecrets({ values }, text, name);
  return values;
}

export function chooseSecrets(texts: CallText[]): string[] {
  const values = candidatesIn(texts);
  if (values.size === 0) return [];
  const passages = texts
    .flatMap((text) => passagesOf(text, 0))
    .map((passage): Judged => {
      const slots = new Set<number>();
      findSecrets({ values: new Map(), slots }, passage.text, passage.name);
      return { ...passage, slots };
    });
  for (let round = 0; round < MAX_ROUNDS && values.size > 0; round++) {
    const live = liveValues(passages, values);
    if (live.size === 0) return [...values.keys()];
    for (const value of live) values.delete(value);
  }
  return [];
}

function passagesOf({ text, use, name, reading }: CallText, depth: number): Passage[] {
  const nested = (texts: string[], as: CallText["use"]): Passage[] =>
    texts.flatMap((inner) => passagesOf({ text: inner, use: as }, depth + 1));
  if (use === "prose") return [];
  if (use === "target" || depth > MAX_DEPTH) return [uniformPassage(text, Allow.nothing)];
  if (use === "doomed") return [uniformPassage(text, Allow.evidentInSlot, name)];
  if (use === "shell" || isShellScript(text)) {
    const { passages, code, scripts } = placesInShell(reading ?? readShell(text));
    if (passages.length === 0) return [uniformPassage(text, Allow.nothing)];
    return [...passages, ...nested(code, "code"), ...nested(scripts, "shell")];
  }
  if (use === "code" || text.startsWith("#!")) {
    const { passage, commands } = placesInCode(text);
    return [passage, ...nested(commands, "shell")];
  }
  return [uniformPassage(text, Allow.slotOrEvident, name)];
}

type Judged = Passage & Required<Pick<Findings, "slots">>;

function liveValues(passages: Judged[], values: Map<string, boolean>): Set<string> {
  const search = searchFor(values.keys());
  const live = new Set<string>();
  const holders = new Map<string, Set<string>>();
  for (const passage of passages) {
    for (const occurrence of search(passage.text)) {
      const { value, start } = occurrence;
      if (!isInert(passage, occurrence, values.get(value) === true)) live.add(value);
      for (const variable of variablesSetAt(passage, start)) {
        holders.set(variable, (holders.get(variable) ?? new Set()).add(value));
      }
    }
  }
  if (holders.size === 0) return live;
  const reads = variableReads(passages);
  for (const [variable, held] of holders) {
    const allow = reads.get(variable) ?? Allow.anything;
    for (const value of held) if (!permits(allow, false, values.get(value) === true)) live.add(value);
  }
  return live;
}

function permits(allow: number, inSlot: boolean, evident: boolean): boolean {
  if (allow === Allow.anything) return true;
  if (allow === Allow.slotOrEvident) return inSlot || evident;
  return inSlot && (allow === Allow.slot || (allow === Allow.evidentInSlot && evident));
}

function isInert({ text, allows, slots }: Judged, { start, end }: Occurrence, evident: boolean): boolean {
  let allow: number = Allow.anything;
  for (let at = start; at < end; at++) allow = Math.min(allow, allows[at] as number);
  if (allow === Allow.anything) return true;
  return permits(allow, slots.has(start), evident) && !isPartOfTarget(text, start, end, slots.has(start));
}

/** In any language: part of a host or a path, or what a line of a script runs or deletes. */
function isPartOfTarget(text: string, start: number, end: number, inSlot: boolean): boolean {
  if (inSlot && ENDS_SECRET_ADDRESS.test(text.slice(Math.max(0, start - 240), start))) return false;
  const before = text.slice(Math.max(0, start - 80), start);
  const after = text.slice(end, end + 140);
  if (before.endsWith("://")) return !/^(?::[\w.~%-]*)?@/.test(after);
  if (/[/@$]$|\w\.$/.test(before) || /^(?:\/|\.\w)/.test(after)) return true;
  if (inSlot) return false;
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const command = line.split(/[;&|]/).at(-1) as string;
  return DESTROYS.test(command) || /\b(?:run|cmd|command|entrypoint|exec\w*|host\w*)\W{1,6}$/i.test(line);
}

/** The variables whose values take in this place. Without a parser: the NAME of `NAME=…` or `"NAME": "…"`. */
function variablesSetAt({ text, assigned }: Passage, at: number): string[] {
  const before = text.slice(Math.max(0, at - 80), at);
  const nearest = /(?<!\w)(\w+)["']?\]?[ \t]?(?:[+:?]?=|:)[ \t]?["']?$/.exec(before)?.[1];
  return [nearest, assigned?.(at)].filter((name) => name !== undefined);
}

/** For each variable that is read outside a credential's slot, the least that those places allow. */
function variableReads(passages: Judged[]): Map<string, number> {
  const reads = new Map<string, number>();
  const note = (name: string, allow: number): void => {
    reads.set(name, Math.min(allow, reads.get(name) ?? Allow.anything));
  };
  const copies: [from: string, to: string][] = [];
  for (const passage of passages) {
    const { text, allows, slots, expansions, opaque } = passage;
    for (const { 1: sigil, 2: name = "", 0: all, index } of text.matchAll(
      /(\$[{(]{0,2} ?(?:env[.:])?)?(\w+)/g,
    )) {
      const allow = allows[index + all.length - 1] as number;
      if (!sigil) {
        // Arithmetic reads a variable by its bare name, and so may whatever makes text to run.
        const isSet = text[index + all.length] === "=";
        if (expansions && !isSet && (opaque || allow === Allow.nothing)) note(name, Allow.nothing);
        continue;
      }
      for (const copy of variablesSetAt(passage, index)) copies.push([name, copy]);
      if (slots.has(index) && allow >= Allow.slot) continue;
      note(name, allow === Allow.anything || expansions?.has(index) ? allow : Allow.nothing);
    }
  }
  // A copy is not followed: it is enough that it is read, or copied in its turn.
  const copied = new Set(copies.map(([from]) => from));
  for (const [from, to] of copies) {
    if (from !== to && (reads.has(to) || copied.has(to))) note(from, Allow.nothing);
  }
  return reads;
}
