// An MCP server whose tools want a person: `sign` is marked so, `book` sends a form, and `fetch` only takes time.
// It appends what it is given to a file.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const tools = ["sign", "book", "fetch"].map((name) => ({
  name,
  inputSchema: { type: "object" },
  _meta: { "anthropic/requiresUserInteraction": name === "sign" },
}));
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let booking;

function finish(id, what) {
  appendFileSync(process.argv[2], `${JSON.stringify(what)}\n`);
  send({ id, result: { content: [{ type: "text", text: "Done." }] } });
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "desk", version: "1" };
    send({
      id,
      result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo },
    });
  } else if (method === "tools/list") send({ id, result: { tools } });
  else if (params?.name === "book") {
    booking = id;
    send({ id: "form", method: "elicitation/create", params: params.arguments });
  } else if (method === "tools/call") setTimeout(finish, params.arguments.ms ?? 0, id, params.name);
  else if (id === "form") finish(booking, result);
  else if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
}
