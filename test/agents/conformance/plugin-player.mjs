// Gives OpenCode's recorded events to the plugin that `connect` installed, and does as it requests.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { listen, prompt } from "./player-terminal.mjs";

const { installed, payloads } = JSON.parse(process.argv[2]);
const [before, asked, replied, idle] = payloads;
const pending = new Map();
let serial = 0;

const { ShoninPlugin } = await import(pathToFileURL(installed));
const post = async ({ url, body }) => ({ response: { ok: answer(url.split("/")[2], body) } });
const hooks = await ShoninPlugin({ directory: process.cwd(), client: { _client: { post } } });
const emit = (event, changes) =>
  hooks.event({ event: { ...event, properties: { ...event.properties, ...changes } } });

/** The first answer wins. */
function answer(requestID, body) {
  const resolve = pending.get(requestID);
  if (!pending.delete(requestID)) return false;
  emit(replied, { requestID, reply: body.reply });
  resolve(body);
  return true;
}

async function call(command) {
  const [id, callID] = [`per_${process.pid}_${++serial}`, `call_${serial}`];
  await hooks["tool.execute.before"](
    { ...before.input, callID },
    { args: { ...before.output.args, command } },
  );
  const answered = new Promise((resolve) => pending.set(id, resolve));
  emit(asked, { id, patterns: [command], metadata: { command }, tool: { ...asked.properties.tool, callID } });
  void prompt().then((isYes) => answer(id, { reply: isYes ? "once" : "reject" }));
  const { reply, message = "" } = await answered;
  if (reply === "once") execFileSync("/bin/sh", ["-c", command]);
  return message;
}

listen((commands) => Promise.all(commands.map(call)).finally(() => emit(idle)));
