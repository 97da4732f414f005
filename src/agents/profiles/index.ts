// Every command loads these, so a profile imports its libraries only where it uses them.
import type { AgentProfile } from "../profile.js";
import { claude } from "./claude/profile.js";
import { codex } from "./codex/profile.js";
import { opencode } from "./opencode/profile.js";
import { qwen } from "./qwen/profile.js";

export const PROFILES: readonly AgentProfile[] = [claude, codex, opencode, qwen];
