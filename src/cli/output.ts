import { messageOf, ShoninError } from "../protocol/errors.js";

export interface JsonOption {
  json?: boolean;
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 93 };

/** Colour only on a terminal, and never under NO_COLOR. */
export function paint(style: keyof typeof STYLES, text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
}

/** Prints `value` under --json, and otherwise the text for a person. */
export function print<T>({ json }: JsonOption, value: T, describe: (value: T) => string): void {
  process.stdout.write(`${json ? JSON.stringify(value) : describe(value)}\n`);
}

/** A line for the person that is not the command's result. Nothing in it can steer the terminal. */
export function note(text: string): void {
  const inert = text.replace(
    /(?!\n)[\p{Cc}\p{Cf}]/gu,
    (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`,
  );
  process.stderr.write(`${inert}\n`);
}

export function fail(cause: unknown, json: boolean): void {
  const error = cause instanceof ShoninError ? cause : new ShoninError("failed", messageOf(cause));
  if (json) process.stdout.write(`${JSON.stringify({ error: error.toBody() })}\n`);
  else note(`shonin: ${error.message}`);
  process.exitCode = error.code === "usage" || error.code === "confirmation_needed" ? 2 : 1;
}

/** Returns only if the person agrees, here or by --yes. `what` says what they agree to. */
export async function confirm(what: string, { yes }: { yes?: boolean }): Promise<void> {
  if (!yes && !process.stdin.isTTY) {
    throw new ShoninError("confirmation_needed", `${what}\nRun this in a terminal to confirm, or add --yes.`);
  }
  note(what);
  if (yes) return;
  const { createInterface } = await import("node:readline");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve(""));
    terminal.question("Go ahead? [y/N] ", resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.normalize("NFKC").trim()))
    throw new ShoninError("failed", "Nothing was done.");
}
