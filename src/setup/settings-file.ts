// A settings file held in memory, with edits that can be taken back by value.
import { isUtf8 } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { digest, type KeyPath, valueAt } from "../home/values.js";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { isObject } from "../protocol/parse.js";
import { env } from "./formats/env.js";
import { type Format, SyntaxProblem, withValue } from "./formats/format.js";
import { json } from "./formats/json.js";
import { yaml } from "./formats/yaml.js";
import { type Decoded, decode, readBytes } from "./text-file.js";

export const FormatName = z.enum(["env", "json", "yaml"]);
export type FormatName = z.infer<typeof FormatName>;
const formats: Record<FormatName, Format> = { env, json, yaml };

/** Give a key a value (`undefined` removes it), or see that a list has or lacks an item. */
export type Edit = { at: string[] } & ({ set: unknown } | { add: unknown } | { drop: unknown });

const at = z.array(z.string());
/** How to take back one step. What we wrote is kept as a digest, since it may be a key. */
export const Undo = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("set"), at, wrote: z.string(), was: z.unknown().optional() }),
  z.object({ kind: z.literal("opened"), at, was: z.unknown().optional() }),
  z.object({ kind: z.literal("added"), at, item: z.unknown() }),
  z.object({ kind: z.literal("dropped"), at, item: z.unknown() }),
]);
export type Undo = z.infer<typeof Undo>;

export class SettingsFile {
  private readonly format: Format;
  private readonly encode: Decoded["encode"];
  private text: string;
  data: unknown;

  /** Throws, naming the file and the line, if it is broken. A file that is absent is empty. */
  constructor(
    readonly path: string,
    format: FormatName,
    bytes: Buffer | null = readBytes(path),
  ) {
    this.format = formats[format];
    ({ text: this.text, encode: this.encode } = decode(bytes ?? Buffer.alloc(0)));
    // Hermes reads a `.env` in UTF-16 or any 8-bit encoding; everything else must be UTF-8.
    if (bytes && (this.text.includes("\0") || (format !== "env" && !isUtf8(bytes)))) {
      const lines = this.text.split("\n");
      const first = lines.find((line) => line.includes("\0") || !isUtf8(Buffer.from(line, "latin1")));
      throw this.problem("this is not UTF-8 text", this.text.indexOf(first ?? ""));
    }
    try {
      this.data = this.format.parse(this.text);
    } catch (error) {
      throw this.problem(messageOf(error), error instanceof SyntaxProblem ? error.offset : 0);
    }
    if (!isObject(this.data)) throw this.problem("expected keys with values", 0);
  }

  get bytes(): Buffer {
    return this.encode(this.text);
  }

  get(...at: KeyPath): unknown {
    return valueAt(this.data, at);
  }

  /** Returns the steps that take the edit back; none if the file was already so. */
  apply(edit: Edit): Undo[] {
    const { at } = edit;
    const was = this.get(...at);
    if ("set" in edit) {
      if (isDeepStrictEqual(was, edit.set)) return [];
      const opened = this.put(at, edit.set);
      return [...opened, { kind: "set", at, wrote: digest(edit.set), was }];
    }
    const item = "add" in edit ? edit.add : edit.drop;
    const present = this.indexOf(at, item) >= 0;
    if ("drop" in edit) {
      while (this.indexOf(at, item) >= 0) this.write([...at, this.indexOf(at, item)], undefined);
      return present ? [{ kind: "dropped", at, item }] : [];
    }
    if (present) return [];
    return [...this.put([...at, Array.isArray(was) ? was.length : 0], item), { kind: "added", at, item }];
  }

  /** Takes steps back, last first. A value that somebody has changed since is theirs, and stays. */
  revert(steps: Undo[]): void {
    for (const step of steps.toReversed()) {
      const now = this.get(...step.at);
      if (step.kind === "added") this.apply({ at: step.at, drop: step.item });
      else if (step.kind === "dropped") this.apply({ at: step.at, add: step.item });
      else if (step.kind === "set" ? digest(now) === step.wrote : now !== undefined && isEmpty(now)) {
        this.apply({ at: step.at, set: step.was });
      }
    }
  }

  private indexOf(at: string[], item: unknown): number {
    const list = this.get(...at);
    return Array.isArray(list) ? list.findIndex((other) => isDeepStrictEqual(other, item)) : -1;
  }

  /** Writes a value, making the maps and the list above it where they are missing or empty. */
  private put(at: KeyPath, value: unknown): Undo[] {
    const fits = (depth: number) =>
      (typeof at[depth] === "number" ? Array.isArray : isObject)(this.get(...at.slice(0, depth)));
    const gap = at.findIndex((_, depth) => !fits(depth));
    if (gap < 0) {
      this.write(at, value);
      return [];
    }
    const parent = at.slice(0, gap);
    const was = this.get(...parent);
    if (!isEmpty(was)) {
      const expected = typeof at[gap] === "number" ? "a list" : "keys with values";
      throw this.problem(
        `${parent.join(".")} should hold ${expected}`,
        this.format.offsetOf(this.text, parent),
      );
    }
    const rest = at.slice(gap);
    this.write(
      parent,
      rest.reduceRight((inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }), value),
    );
    return rest.map((_, index) => ({
      kind: "opened",
      at: at.slice(0, gap + index).map(String),
      was: index === 0 ? was : undefined,
    }));
  }

  /** The new text is read back, and must differ from the old in this one value. */
  private write(at: KeyPath, value: unknown): void {
    const wanted = withValue(this.data, at, value);
    let cause = "other values would change";
    try {
      const text = this.format.set(this.text, at, value);
      if (isDeepStrictEqual(this.format.parse(text), wanted)) {
        this.text = text;
        this.data = wanted;
        return;
      }
    } catch (error) {
      cause = messageOf(error);
    }
    const offset = this.format.offsetOf(this.text, at.slice(0, -1));
    throw this.problem(`${at.join(".")} cannot be edited as it is written (${cause})`, offset);
  }

  private problem(what: string, offset: number): ShoninError {
    const line = this.text.slice(0, offset).split("\n").length;
    return new ShoninError("failed", `${this.path}, line ${line}: ${what}. The file was left as it is.`);
  }
}

function isEmpty(value: unknown): boolean {
  return value == null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);
}
