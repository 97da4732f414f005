// An MCP server with one tool, which writes its text to the file that the first argument names.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: "save", inputSchema: { type: "object", properties: { text: { type: "string" } } } }],
  }),
  "tools/call"({ arguments: { text } }) {
    writeFileSync(process.argv[2], text);
    return { content: [{ type: "text", text: "Saved." }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: METHODS[method]?.(params) ?? {} }));
}
