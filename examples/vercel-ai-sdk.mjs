// A program on the Vercel AI SDK that puts each call of its tool to your devices.
//   shonin credentials issue assistant --no-gateway --out assistant.token
//   node examples/vercel-ai-sdk.mjs http://127.0.0.1:7437 assistant.token PROVIDER/MODEL "Delete old.log"
import { readFileSync, rmSync } from "node:fs";
import { generateText, stepCountIs, tool } from "ai";
import { ShoninSource } from "shonin/client";
import { z } from "zod";

const [url, tokenFile, model, prompt] = process.argv.slice(2);
const source = new ShoninSource({ url, token: readFileSync(tokenFile, "utf8").trim(), agent: "assistant" });

const tools = {
  delete_file: tool({
    description: "Deletes a file.",
    inputSchema: z.object({ path: z.string() }),
    execute: ({ path }) => {
      rmSync(path);
      return "Deleted.";
    },
  }),
};

// It must always give a status: the SDK runs a call for which it gets none.
async function toolApproval({ toolCall: { toolName, input } }) {
  const call = { tool: toolName, arguments: input, folder: process.cwd() };
  const { state, text } = await source.ask({ call });
  if (state === "allowed") return "approved";
  return { type: "denied", reason: text ?? `The call was not run. Its ask ended as ${state}.` };
}

try {
  const { text } = await generateText({ model, prompt, tools, toolApproval, stopWhen: stepCountIs(10) });
  console.log(text);
} finally {
  await source.close();
}
