// Installs the pinned Gemini CLI, and Claude Code's adapter for ACP, into the cache.
import { install } from "../../support/packages.mjs";

install("gemini");
install("claude-acp");
