import { type Command, InvalidArgumentError } from "commander";

/** Every command has a description and an example, and takes --json. */
export function define(parent: Command, usage: string, description: string, example: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--json", "print one JSON value")
    .addHelpText("after", `\nExample:\n  ${example}`);
}

export function wholeNumber(min: number, max: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

const UNIT_SECONDS: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400 };

/** `90`, `90s`, `15m`, `8h` or `2d`, in seconds. */
export function duration(value: string): number {
  const [, amount, unit = ""] = /^(\d+)([smhd]?)$/.exec(value) ?? [];
  const seconds = Number(amount) * (UNIT_SECONDS[unit] ?? 0);
  if (seconds > 0) return seconds;
  throw new InvalidArgumentError("Give a time such as 90s, 15m, 8h or 2d.");
}
