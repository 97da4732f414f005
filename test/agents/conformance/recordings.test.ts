import { fixture } from "../support.js";
import { recording } from "./recording.js";
import { conformance } from "./suite.js";

const codexRequest = fixture("codex/hook-interactive-bash");
const payloadsIn = (name: string) => fixture(name).map(({ payload }) => payload);

conformance(
  "Claude Code's recordings",
  recording({
    id: "claude",
    hidesPrompt: false,
    player: "hook",
    installed: ".claude/settings.json",
    payloads: fixture("claude-code/hooks-after-terminal-yes").slice(1),
    env: { CLAUDE_CODE_ENTRYPOINT: "cli" },
  }),
);

conformance(
  "Codex's recordings",
  recording({
    id: "codex",
    hidesPrompt: true,
    player: "hook",
    installed: ".codex/hooks.json",
    payloads: [codexRequest, { ...codexRequest, hook_event_name: "PostToolUse", tool_response: "" }],
  }),
);

conformance(
  "Qwen Code's recordings",
  recording({
    id: "qwen",
    hidesPrompt: true,
    player: "hook",
    installed: ".qwen/settings.json",
    payloads: payloadsIn("qwen-code/hooks-session").filter(({ tool_name }) => tool_name),
  }),
);

conformance(
  "OpenCode's recordings",
  recording({
    id: "opencode",
    hidesPrompt: false,
    player: "plugin",
    installed: ".config/opencode/plugins/shonin.js",
    payloads: payloadsIn("opencode/plugin-shell"),
  }),
);
