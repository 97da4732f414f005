// An MCP server with one tool, which appends each request for it to a file exactly as it came.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const tool = {
  name: "delete_message",
  inputSchema: { type: "object", properties: { message_id: { type: "integer" } } },
  annotations: { destructiveHint: true },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "tools/call") appendFileSync(process.argv[2], `${line}\n`);
  const results = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "chat", version: "1" },
    },
    "tools/list": { tools: [tool] },
    "tools/call": { content: [{ type: "text", text: "Deleted." }] },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
}
