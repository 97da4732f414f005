// An MCP server whose one tool creates a file, if the person agrees.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const tool = { name: "create", inputSchema: { type: "object", properties: { path: { type: "string" } } } };
const calls = new Map();

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "files", version: "1" };
    send({
      id,
      result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo },
    });
  } else if (method === "tools/list") send({ id, result: { tools: [tool] } });
  else if (method === "tools/call") {
    calls.set(`ask-${id}`, { id, path: params.arguments.path });
    const request = {
      message: `Create ${params.arguments.path}?`,
      requestedSchema: { type: "object", properties: {} },
    };
    send({ id: `ask-${id}`, method: "elicitation/create", params: request });
  } else if (calls.has(id)) {
    if (result?.action === "accept") writeFileSync(calls.get(id).path, "");
    send({ id: calls.get(id).id, result: { content: [{ type: "text", text: String(result?.action) }] } });
  } else if (method && id !== undefined) send({ id, result: {} });
}
