// A program on the Claude Agent SDK that puts each call which needs permission to your devices.
//   shonin credentials issue assistant --no-gateway --out assistant.token
//   node examples/claude-agent-sdk.mjs http://127.0.0.1:7437 assistant.token "Delete the build folder"
import { readFileSync } from "node:fs";
import { query } from "@anthropic-ai/claude-agent-sdk";
import { ShoninSource } from "shonin/client";

const [url, tokenFile, prompt] = process.argv.slice(2);
const source = new ShoninSource({ url, token: readFileSync(tokenFile, "utf8").trim(), agent: "assistant" });

async function canUseTool(tool, input, { signal }) {
  const { state, text } = await source.ask({ call: { tool, arguments: input }, signal });
  if (state === "allowed") return { behavior: "allow", updatedInput: input };
  return { behavior: "deny", message: text ?? `The call was not run. Its ask ended as ${state}.` };
}

const options = {
  canUseTool,
  permissionMode: "default",
  // Your own settings stay out, since Shōnin's hook in them would raise a second card.
  settingSources: [],
  // Without this, the SDK runs its own copy of Claude Code.
  pathToClaudeCodeExecutable: process.env.CLAUDE_CODE_EXECUTABLE,
};

try {
  for await (const message of query({ prompt, options })) {
    if (message.type === "result") console.log(message.result);
  }
} finally {
  await source.close();
}
