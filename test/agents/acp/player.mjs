// Stands in for an ACP agent: it plays a recorded shell call once for each command that a prompt lists as JSON.
// It exits with an error if it gets a reply that it does not wait for.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [name, file] = process.argv.slice(2);
const [recording] = Object.values(JSON.parse(readFileSync(file, "utf8")));
const sent = recording.flatMap(({ dir, msg }) =>
  dir === "agent>editor" && /^session/.test(msg.method) ? msg : [],
);
const awaited = new Map();
let serial = 0;

function send(message) {
  console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
}

async function call(sessionId, command) {
  const toolCallId = randomUUID();
  const anew = (key, value) =>
    ({ sessionId, toolCallId })[key] ??
    (typeof value === "string"
      ? value.replace(/touch ran\d+ && echo ok/, () => command).replace("/home/me/project", process.cwd())
      : value);
  for (const { id, method, params } of JSON.parse(JSON.stringify(sent), anew)) {
    if (id === undefined) {
      send({ method, params });
      continue;
    }
    send({ id: serial, method, params });
    const reply = await new Promise((resolve) => awaited.set(serial++, resolve));
    const picked = params.options.find(({ optionId }) => optionId === reply?.outcome.optionId);
    if (picked?.kind !== "allow_once") return;
    execFileSync("/bin/sh", ["-c", command]);
  }
}

async function resultOf(method, params) {
  if (method === "initialize") return { protocolVersion: 1, agentInfo: { name } };
  if (method === "session/new") return { sessionId: randomUUID() };
  await Promise.all(JSON.parse(params.prompt[0].text).map((command) => call(params.sessionId, command)));
  return { stopReason: "end_turn" };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) {
    awaited.get(id)(result);
    awaited.delete(id);
  } else if (id !== undefined) void resultOf(method, params).then((reply) => send({ id, result: reply }));
}
