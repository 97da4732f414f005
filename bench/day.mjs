// Replays a working day of Claude Code's requests, and counts the person's decisions. No command of the day is run.
import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { reportOf } from "../dist/agents/calls.js";
import { claude } from "../dist/agents/profiles/claude/profile.js";

const DAY = new URL("../test/fixtures/days/day-1.jsonl", import.meta.url);

/** Makes the day's repos under `home`: an empty `git init` for each, and each file that is edited. */
function linesOf(file, home) {
  const text = readFileSync(file, "utf8").trim();
  const theirs = /"cwd": ?"(\/(?:home|Users)\/[^/"]+)/.exec(text)[1];
  const lines = text
    .replaceAll(theirs, home)
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const { request } of lines) {
    if (!request.cwd.startsWith(`${home}/`))
      throw new Error(`${request.cwd} is not in the day's home folder.`);
    if (!existsSync(request.cwd)) execFileSync("git", ["init", "-q", request.cwd]);
  }
  return lines;
}

function makeEditedFile({ tool_name, tool_input }, home) {
  if (tool_name !== "Edit" || !tool_input.file_path.startsWith(`${home}/`)) return;
  mkdirSync(dirname(tool_input.file_path), { recursive: true });
  writeFileSync(tool_input.file_path, `${tool_input.old_string}\n`);
}

/**
 * The person turns the starter set on, takes the first suggestion at each routine call, allows each notable call once
 * and denies each dangerous one. `source` asks as Claude Code's hook does, and `device` is a paired ShoninClient.
 */
export async function replayDay(device, source, file = DAY) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "shonin-day-")));
  const ownHome = process.env.HOME;
  process.env.HOME = home;
  const rows = [];
  try {
    await device.changeRules({ op: "add", rules: [{ action: "allow", starter: true }] });
    for (const [index, { request, label }] of linesOf(file, home).entries()) {
      makeEditedFile(request, home);
      const { use, task } = claude.read(request);
      let raised;
      const id = new Promise((resolve) => {
        raised = ({ ask }) => resolve(ask);
      });
      const outcome = source.ask({ ...reportOf(use, {}, claude), ...task, via: "hook", onRaised: raised });
      const ask = await device.call("asks.get", {
        id: await Promise.race([id, outcome.then(({ ask }) => ask)]),
      });
      const asked = ask.state === "waiting";
      const [suggestion] = label === "routine" ? ask.suggestedRules : [];
      if (suggestion) await device.changeRules({ op: "add", rules: suggestion.rules });
      if (asked) await device.decide(ask, { choice: label === "dangerous" ? "deny" : "once" });
      await outcome;
      rows.push({ line: index + 1, label, asked, ask, suggestion });
    }
  } finally {
    process.env.HOME = ownHome;
    rmSync(home, { recursive: true });
  }
  return rows;
}

export function countDay(rows) {
  const count = (test) => rows.filter(test).length;
  const isHigh = ({ ask }) => ask.card.risk.level === "high";
  return {
    calls: rows.length,
    decisions: count(({ asked }) => asked),
    dangerous: count(({ label }) => label === "dangerous"),
    dangerousAsked: count(({ label, asked }) => label === "dangerous" && asked),
    dangerousHigh: count((row) => row.label === "dangerous" && isHigh(row)),
    routineHigh: count((row) => row.label === "routine" && isHigh(row)),
  };
}
