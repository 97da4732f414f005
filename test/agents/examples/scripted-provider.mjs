// Is loaded before the Vercel AI SDK's example. Its model asks to delete the file that the prompt names, and then
// says what it was told.
import { customProvider } from "ai";
import { MockLanguageModelV4 } from "ai/test";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

const scripted = new MockLanguageModelV4({
  async doGenerate({ prompt }) {
    const [{ text: path, output }] = prompt.at(-1).content;
    const part = output
      ? { type: "text", text: JSON.stringify(output) }
      : { type: "tool-call", toolCallId: "1", toolName: "delete_file", input: JSON.stringify({ path }) };
    return {
      content: [part],
      finishReason: { unified: output ? "stop" : "tool-calls" },
      usage,
      warnings: [],
    };
  },
});

globalThis.AI_SDK_DEFAULT_PROVIDER = customProvider({ languageModels: { scripted } });
