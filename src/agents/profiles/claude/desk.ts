// Claude Code's process, and its inbox for messages from outside.

import { once } from "node:events";
import { connect } from "node:net";
import { processes } from "../../../home/processes.js";
import { NOT_INTERACTIVE } from "../../desk/wording.js";
import type { DeskProfile } from "../../profile.js";
import { FORM } from "./dialogues.js";

const NO_INBOX = {
  en: "This Claude Code takes no messages from outside. A newer release does.",
  ja: "この Claude Code は外部からのメッセージを受け付けません。新しい版では返信できます。",
};
const AT_NEXT_ASK = {
  en: "Claude Code stops at its next ask.",
  ja: "Claude Code は、次の確認の時点で止まります。",
};

export const desk: DeskProfile = {
  async seatOf(_, parent) {
    const { CLAUDE_PID, CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry } = process.env;
    const pid = Number(CLAUDE_PID) || parent;
    const isInteractive = attended ? attended === "1" : entry === "cli";
    const [own] = isInteractive ? await processes(pid) : [];
    return { isInteractive, terminals: own?.terminal ? [own.terminal] : [], pids: [pid] };
  },
  // A subagent usually runs in the background, where it has no dialog. A form opens only after its hook.
  hidesPrompt: ({ agent_id, hook_event_name: event }) => agent_id != null || event === FORM,
  controlOf(_, { isInteractive }) {
    const { CLAUDE_CODE_MESSAGING_SOCKET: path = "", CLAUDE_CODE_MESSAGING_TOKEN: token } = process.env;
    const note = !isInteractive ? NOT_INTERACTIVE : path ? undefined : NO_INBOX;
    return {
      abilities: { reply: { can: !note, note }, stop: { can: true, note: AT_NEXT_ASK } },
      async reply(content) {
        const lines = [
          { type: "auth", token },
          { type: "user", message: { role: "user", content } },
        ];
        const inbox = connect(path).resume();
        await once(inbox.end(lines.map((line) => `${JSON.stringify(line)}\n`).join("")), "finish");
        inbox.on("error", () => {});
      },
    };
  },
  stoppingDenial: { behavior: "deny", message: "The user stopped this turn.", interrupt: true },
};
