// Qwen Code's process, and its inbox for messages from outside.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Server } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { processes } from "../../../home/processes.js";
import { NOT_INTERACTIVE } from "../../desk/wording.js";
import type { DeskProfile } from "../../profile.js";

/** With one of these, no person types to it, though it may have been started from a terminal. */
const DRIVEN = / (?:-p|--prompt|--acp|--experimental-acp|--input-format|serve)(?:[ =]|$)/;
const RECEIPT_MS = 10_000;
const NO_INBOX = {
  en: "This Qwen Code takes no messages from outside. Its setting agents.crossSessionMessaging may be off.",
  ja: "この Qwen Code は外部からのメッセージを受け付けません。設定 agents.crossSessionMessaging が無効の可能性があります。",
};
const NO_STOP = {
  en: "Qwen Code can be stopped only in its terminal. You can deny its next ask, and say why.",
  ja: "Qwen Code はターミナルでしか止められません。次の確認を、理由を添えて拒否することはできます。",
};

export const desk: DeskProfile = {
  async seatOf(_, parent) {
    const [own] = await processes(parent);
    const terminals = own?.terminal && !DRIVEN.test(own.command) ? [own.terminal] : [];
    return { isInteractive: terminals.length > 0, terminals, pids: [parent] };
  },
  hidesPrompt: () => true,
  controlOf({ session_id }, { isInteractive }) {
    const { QWEN_CODE_MESSAGING_SOCKET: inbox = "", QWEN_CODE_MESSAGING_TOKEN: token } = process.env;
    const note = !isInteractive ? NOT_INTERACTIVE : inbox ? undefined : NO_INBOX;
    return {
      abilities: { reply: { can: !note, note }, stop: { can: false, note: NO_STOP } },
      replyStartsTurn: true,
      async reply(content) {
        const msgId = randomUUID();
        // The receipt comes over a connection of its own, to a socket in the same private folder.
        const from = join(dirname(inbox), `${process.pid}.sock`);
        const own = createServer().listen(from);
        try {
          await once(own, "listening");
          const frames = [
            { type: "auth", token },
            { type: "user", msgId, from, toSessionId: session_id, message: { role: "user", content } },
          ];
          const lines = frames.map((frame) => `${JSON.stringify({ msgV: 1, ...frame })}\n`).join("");
          const [status] = await Promise.all([
            receiptAt(own, msgId),
            once(connect(inbox).resume().end(lines), "close"),
          ]);
          if (status !== "delivered") throw new Error(`Qwen Code has not taken the reply: ${status}.`);
        } finally {
          own.close();
        }
      },
    };
  },
};

function receiptAt(server: Server, id: string): Promise<string> {
  return new Promise((resolve) => {
    setTimeout(resolve, RECEIPT_MS, "it sent no receipt").unref();
    server.on("connection", (input) =>
      createInterface({ input })
        .on("error", () => {})
        .on("line", (line) => {
          const { origMsgId, status } = objectIn(line);
          if (origMsgId === id) resolve(String(status));
        }),
    );
  });
}

function objectIn(line: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(line));
  } catch {
    return {};
  }
}
