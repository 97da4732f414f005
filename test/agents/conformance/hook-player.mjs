// Stands in for an agent in a terminal: it gives its recorded payloads to the hooks that `connect` installed.
// A line of JSON, which lists commands, starts a turn. The keys y and n answer its prompt.
import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";

const { id, settings, request, ran, hidesPrompt } = JSON.parse(process.argv[2]);
const { hooks } = JSON.parse(readFileSync(settings, "utf8"));
process.title = id;

let turns = 0;
let typed = "";
let onKey;

function startHook(recorded, command) {
  const payload = { ...recorded, cwd: process.cwd(), tool_input: { ...recorded.tool_input, command } };
  const child = spawn("bash", ["-c", hooks[recorded.hook_event_name][0].hooks[0].command]);
  child.stdin.end(JSON.stringify(payload));
  return { child, output: text(child.stdout) };
}

function prompt() {
  console.log(`PROMPT ${turns}.`);
  return new Promise((resolve) => {
    onKey = (key) => resolve({ behavior: key === "y" ? "allow" : "deny", isTyped: true });
  });
}

async function call(command) {
  const { child, output } = startHook(request, command);
  const decided = output.then((json) => JSON.parse(json).hookSpecificOutput?.decision);
  const open = hidesPrompt ? undefined : prompt();
  const inTurn = decided.then((decision) => decision ?? open ?? prompt());
  const { behavior, message = "", isTyped } = await (open ? Promise.race([open, inTurn]) : inTurn);
  // A No ends a hook that still waits, and a Yes does not.
  if (isTyped && behavior === "deny") child.kill();
  if (behavior !== "allow") return message;
  execFileSync("/bin/sh", ["-c", command]);
  await startHook(ran, command).output;
  return "";
}

async function take(commands) {
  turns++;
  const told = await Promise.all(commands.map(call));
  onKey = undefined;
  console.log(`DONE ${turns}. ${told.join(" ")} END`);
}

process.stdin.setRawMode(true).setEncoding("utf8");
process.stdin.on("data", (keys) => {
  for (const key of keys) {
    if (key === "\r") {
      void take(JSON.parse(typed));
      typed = "";
    } else if (typed || key === "[") typed += key;
    else if (key === "y" || key === "n") onKey?.(key);
  }
});
console.log("READY");
