// Gives an agent's recorded payloads to the hooks that `connect` installed, and does as they decide.
import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { listen, prompt } from "./player-terminal.mjs";

const { id, installed, payloads, hidesPrompt } = JSON.parse(process.argv[2]);
const [request, ran] = payloads;
const { hooks } = JSON.parse(readFileSync(installed, "utf8"));
process.title = id;

function startHook(recorded, command) {
  const payload = { ...recorded, cwd: process.cwd(), tool_input: { ...recorded.tool_input, command } };
  const child = spawn("bash", ["-c", hooks[recorded.hook_event_name][0].hooks[0].command]);
  child.stdin.end(JSON.stringify(payload));
  return { child, output: text(child.stdout) };
}

async function call(command) {
  const typed = async () => ({ behavior: (await prompt()) ? "allow" : "deny", isTyped: true });
  const { child, output } = startHook(request, command);
  const decided = output.then((json) => JSON.parse(json).hookSpecificOutput?.decision);
  const open = hidesPrompt ? undefined : typed();
  const inTurn = decided.then((decision) => decision ?? open ?? typed());
  const { behavior, message = "", isTyped } = await (open ? Promise.race([open, inTurn]) : inTurn);
  // A No ends a hook that still waits, and a Yes does not.
  if (isTyped && behavior === "deny") child.kill();
  if (behavior !== "allow") return message;
  execFileSync("/bin/sh", ["-c", command]);
  await startHook(ran, command).output;
  return "";
}

listen((commands) => Promise.all(commands.map(call)));
