import { type Command, InvalidArgumentError, Option } from "commander";
import { OUTCOMES, ShoninError } from "../../client/index.js";
import { deviceAccess, withBridge } from "../../home/access.js";
import { define, duration, wholeNumber } from "../define.js";
import { describeGrant, listOr } from "../describe.js";
import { wholeId } from "../ids.js";
import type { ListOptions } from "../log/actions.js";
import { type JsonOption, note, print } from "../output.js";

const actions = () => import("../log/actions.js");

const FILTERS = ["text", "source", "outcome", "unasked", "since", "until", "limit", "page"];

export function addRecordCommands(program: Command): void {
  const log = define(
    program,
    "log",
    "List the closed asks, oldest first.",
    "shonin log --outcome denied --since 2026-12-01",
  )
    .option("--text <text>", "only those whose call, reason, decider or outcome holds all these words")
    .option("--source <name>", "only those of this agent or source")
    .addOption(new Option("--outcome <outcome>", "only those that ended so").choices(OUTCOMES))
    .option("--unasked", "only those that a rule, a grant or the supervisor allowed")
    .option(
      "--since <time>",
      "from this long ago, such as 2h, or from this ISO 8601 date (at midnight UTC) or time",
      time(0),
    )
    .option("--until <time>", "up to this time, or to the end of this date", time(1))
    .option("--limit <n>", "only the newest N", wholeNumber(1, 1e9))
    .option("--page <n>", "with --limit: count back this many pages", wholeNumber(1, 1e9), 1)
    .addOption(new Option("--export <file>", "write the whole signed chain, for `verify`").conflicts(FILTERS))
    .action(async (options: ListOptions & { export?: string }) => {
      const { exportTo, list } = await actions();
      await (options.export ? exportTo(options.export, options) : list(options));
    });
  define(log, "prune", "Export the old entries, then remove them.", "shonin log prune --before 90d")
    .requiredOption(
      "--before <time>",
      "an age such as 90d, or an ISO 8601 date (at midnight UTC) or time",
      time(0),
    )
    .option("--yes", "do not ask for confirmation")
    .action(async (_, command: Command) => {
      const stray = [...FILTERS, "export"].find((name) => log.getOptionValueSource(name) === "cli");
      if (stray) throw new ShoninError("usage", `A prune takes every old entry, and has no --${stray}.`);
      await (await actions()).prune(command.optsWithGlobals());
    });

  define(
    program,
    "verify [export]",
    "Check the log's hash chain and signatures, live or in an export.",
    "shonin verify log.jsonl",
  )
    .option("--head <hash>", "a head printed earlier, which the chain must still hold")
    .action(async (file: string | undefined, options: JsonOption) => (await actions()).verify(file, options));

  const grants = define(program, "grants", "List the standing grants, oldest first.", "shonin grants");
  grants.action(async (options: JsonOption) => {
    const found = await withBridge(deviceAccess(), (client) => client.call("grants.list", {}));
    for (const name of found.unreachable)
      note(`The gateway ${name} is not linked, so its own grants are not listed.`);
    const none =
      found.unreachable.length > 0 ? "The list is incomplete. It has no grant." : "No grant is in force.";
    print(options, found.grants, listOr(none, describeGrant));
  });
  define(grants, "revoke [id]", "Take a grant back, at once.", "shonin grants revoke g-5b1e0c77a9d2")
    .option("--all", "take back every grant")
    .option("--yes", "do not ask for confirmation")
    .action((typed: string | undefined, { all = false }: { all?: boolean }, command: Command) => {
      if (all === (typed !== undefined)) throw new ShoninError("usage", "Give either a grant's id or --all.");
      const options: JsonOption = command.optsWithGlobals();
      return typed === undefined ? revokeAll(options) : revoke(typed, options);
    });
}

function revoke(typed: string, options: JsonOption): Promise<void> {
  return withBridge(deviceAccess(), async (client) => {
    const id = wholeId(typed, (await client.call("grants.list", {})).grants);
    await client.call("grants.revoke", { id });
    print(options, { id, revoked: true }, () => `Revoked ${id}.`);
  });
}

/** It revokes all that it can, and fails if any grant may be left. */
function revokeAll(options: JsonOption): Promise<void> {
  return withBridge(deviceAccess(), async (client) => {
    const { grants, unreachable } = await client.call("grants.list", {});
    const revoked: { id: string; revoked: true }[] = [];
    const left = unreachable.map((name) => `The gateway ${name} is not linked, and may hold more.`);
    for (const { id } of grants) {
      try {
        await client.call("grants.revoke", { id });
        revoked.push({ id, revoked: true });
      } catch (error) {
        if (!(error instanceof ShoninError)) throw error;
        if (error.code !== "not_found") left.push(`${id}: ${error.message}`);
      }
    }
    const done = `Revoked ${revoked.length} ${revoked.length === 1 ? "grant" : "grants"}.`;
    if (left.length > 0) throw new ShoninError("failed", [done, ...left].join("\n"));
    print(options, revoked, () => done);
  });
}

/** `2h` is that long ago. A bare date stands for the start of that day in UTC, plus `days`. */
function time(days: number): (value: string) => string {
  return (value) => {
    if (/^\d+[smhd]$/.test(value))
      return new Date(Math.max(0, Date.now() - duration(value) * 1000)).toISOString();
    const ms = /^\d{4}-\d\d-\d\d(T|$)/.test(value) ? Date.parse(value) : Number.NaN;
    if (Number.isNaN(ms))
      throw new InvalidArgumentError(
        "Give an age such as 2h, a date such as 2026-12-01, or a time such as 2026-12-01T09:00Z.",
      );
    return new Date(ms + (value.includes("T") ? 0 : days * 86_400_000)).toISOString();
  };
}
