// `shonin mcp`: Claude's permission prompt tool, and a way for any agent to put a question to its user.

import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { CLIENT_INFO_META_KEY, type Implementation, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { packageVersion } from "../home/paths.js";
import { Arguments } from "../protocol/call.js";
import { messageOf } from "../protocol/errors.js";
import { type BridgeFlags, checkBridgeFlags, openSource } from "./access.js";
import { permissionFor } from "./permission.js";
import type { Permission, Put } from "./profile.js";
import { claude } from "./profiles/claude/profile.js";
import { PROFILES } from "./profiles/index.js";

interface McpFlags extends BridgeFlags {
  wait: number;
  agent?: string;
}

const PromptInput = z.object({
  tool_name: z.string().min(1),
  input: Arguments,
  tool_use_id: z.string().optional(),
});

const QuestionInput = z.object({
  question: z.string().min(1).describe("The whole question. The user cannot see your conversation."),
  options: z.array(z.string()).max(100).optional().describe("Answers that the user can pick with one tap."),
  free_text: z.boolean().optional().describe("Whether any other answer is accepted too. True unless given."),
});

export function serveMcp(flags: McpFlags): void {
  checkBridgeFlags(flags);
  // An agent starts one server for each of its sessions, and tells it neither their id nor their folder.
  const session = randomUUID();
  const conversation = `${basename(process.cwd())} (${session.slice(-6)})`;

  /** Each request has a connection of its own, so a bridge that was down for one does not fail the next. */
  const putter =
    (agent: string, signal: AbortSignal): Put =>
    async (subject) => {
      const source = await openSource(flags.agent ?? agent, flags);
      const terms = { via: "mcp", needsDevice: true, waitMs: flags.wait * 1000 } as const;
      const outcome = await source
        .ask({ ...subject, ...terms, session, conversation, signal })
        .finally(() => source.close());
      if (outcome.cause === "nobody_to_ask") throw new Error("The user has no device paired with Shōnin.");
      return outcome;
    };

  const handle = serveStdio(() => {
    const server = new McpServer({ name: "shonin", version: packageVersion() });
    server.registerTool(
      "permission_prompt",
      {
        description: "For Claude Code's --permission-prompt-tool. Do not call it.",
        inputSchema: PromptInput,
      },
      async ({ tool_name: tool, input }, { mcpReq }) => {
        const use = { tool, input, folder: null };
        const permission = await permissionFor(claude, use, putter(claude.id, mcpReq.signal), flags).then(
          (decided) => decided ?? unanswered("No answer came."),
          (error) => unanswered(messageOf(error)),
        );
        return said(JSON.stringify(permission));
      },
    );
    server.registerTool(
      "ask_user",
      {
        description:
          "Asks the user a question on their phone or other device. The answer may take many minutes. Do not go on " +
          "without it: if this call is moved to the background, do nothing that depends on the answer, do not guess " +
          "it or ask again, and wait for the call's result.",
        inputSchema: QuestionInput,
        annotations: { readOnlyHint: true, openWorldHint: false },
      },
      async ({ question: text, options = [], free_text = true }, { mcpReq }) => {
        // Newer clients name themselves in each request, and older ones in the handshake.
        const named = (mcpReq.envelope as Record<string, unknown> | undefined)?.[CLIENT_INFO_META_KEY];
        const client = (named as Implementation | undefined) ?? server.server.getClientVersion();
        const agent = PROFILES.find(({ id }) => client?.name.startsWith(id))?.id ?? "mcp";
        const question = { text, options, freeText: free_text || options.length === 0 };
        const outcome = await putter(agent, mcpReq.signal)({ question });
        if (outcome.state === "answered") return said(options[outcome.option ?? -1] ?? outcome.text ?? "");
        const words = outcome.text ? ` They said: ${outcome.text}` : "";
        const why = outcome.state === "denied" ? `The user declined to answer.${words}` : "No answer came.";
        return { ...said(why), isError: true };
      },
    );
    return server;
  });
  // Closing aborts the requests under way, which withdraws their asks.
  const stop = (): void => void handle.close().finally(() => process.stdin.destroy());
  process.stdin.once("end", stop);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stop);
}

/** With a prompt tool Claude has no prompt of its own, so the only way not to allow is to deny. */
function unanswered(why: string): Permission {
  return { behavior: "deny", message: `This call was not run, though the user has not denied it. ${why}` };
}

function said(text: string) {
  return { content: [{ type: "text" as const, text }] };
}
