import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { HttpClient } from "../../client/index.js";
import { readJsonIfPresent } from "../../home/files.js";
import { packageVersion } from "../../home/paths.js";
import { folderFiles, type StoredCredential } from "../../home/supervisor-folder.js";
import { SupervisorAnswer } from "../../protocol/supervisor.js";
import { INSTRUCTIONS, SERVER_NAME, TOOL_NAME } from "./request.js";
import { sendSignal } from "./signals.js";

/** The supervising agent's one tool. It only carries the answer: every rule is the bridge's. */
export async function serveAnswerTool(folder: string): Promise<void> {
  serveStdio(() => {
    const server = new McpServer(
      { name: SERVER_NAME, version: packageVersion() },
      { instructions: INSTRUCTIONS },
    );
    server.registerTool(
      TOOL_NAME,
      { description: INSTRUCTIONS, inputSchema: SupervisorAnswer },
      async (answer) => {
        // Read each time: a bridge that restarts gives a new one.
        const stored = readJsonIfPresent<StoredCredential>(folderFiles(folder).credential);
        if (!stored)
          throw new Error("This supervisor is not connected to the bridge. The request is the owner's.");
        const { message } = await new HttpClient(stored.url, { token: stored.token }).call(
          "supervisor.answer",
          answer,
        );
        return { content: [{ type: "text", text: message }] };
      },
    );
    return server;
  });
  await sendSignal(folder, { event: "tool" });
}
