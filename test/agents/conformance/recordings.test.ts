import { fixture } from "../support.js";
import { hookRecording } from "./hook-recording.js";
import { conformance } from "./suite.js";

const [, claudeRequest, claudeRan] = fixture("claude-code/hooks-after-terminal-yes");
const codexRequest = fixture("codex/hook-interactive-bash");

conformance(
  "Claude Code's recordings",
  hookRecording({
    id: "claude",
    hidesPrompt: false,
    settings: ".claude/settings.json",
    request: claudeRequest,
    ran: claudeRan,
    env: { CLAUDE_CODE_ENTRYPOINT: "cli" },
  }),
);

conformance(
  "Codex's recordings",
  hookRecording({
    id: "codex",
    hidesPrompt: true,
    settings: ".codex/hooks.json",
    request: codexRequest,
    ran: { ...codexRequest, hook_event_name: "PostToolUse", tool_response: "" },
  }),
);
