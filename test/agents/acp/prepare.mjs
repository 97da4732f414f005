// Installs the pinned Gemini CLI, and the ACP adapters of Claude Code and Codex, into the cache.
import { install } from "../../support/packages.mjs";

install("gemini");
install("claude-acp");
install("codex-acp");
