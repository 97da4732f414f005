// The real agents, each in a scratch home, talking only to a scripted model on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../src/cli/demo/hermes-install.js";
import { AgentModel } from "./agent-model.js";
import { removeFolder, scratchFolder } from "./scratch.js";

const pins = JSON.parse(readFileSync(new URL("../agents/pins.json", import.meta.url), "utf8"));
const API_KEY = "made-up-key-00000000000000000000";

export type AgentName = "claude" | "codex" | "opencode" | "qwen";

export function agentPath(name: AgentName) {
  const path = join(cacheFolder(), `${name}-${pins[name].version}`, "node_modules/.bin", name);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run: node test/agents/prepare.mjs`);
  return path;
}

/** One agent's scratch HOME, project folder and model. `env` is the whole environment: add nothing to it. */
export class ScratchAgent {
  readonly home = scratchFolder();
  readonly project = join(this.home, "project");
  /** The folder of its settings. */
  readonly config: string;
  readonly env: Record<string, string>;
  private readonly running = new Set<ReturnType<typeof spawn>>();

  static async create(name: AgentName, shoninHome: string) {
    return new ScratchAgent(name, await AgentModel.start(), shoninHome);
  }

  private constructor(
    readonly name: AgentName,
    readonly model: AgentModel,
    shoninHome: string,
  ) {
    this.config = join(this.home, name === "opencode" ? ".config/opencode" : `.${name}`);
    for (const folder of [this.project, this.config, join(this.home, "tmp")])
      mkdirSync(folder, { recursive: true });
    const proxies = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].flatMap((key) => [key, key.toLowerCase()]);
    const setUps = {
      claude: this.setUpClaude,
      codex: this.setUpCodex,
      opencode: this.setUpOpenCode,
      qwen: this.setUpQwen,
    };
    this.env = {
      PATH: [dirname(agentPath(name)), dirname(process.execPath), "/usr/bin", "/bin"].join(":"),
      HOME: this.home,
      TMPDIR: join(this.home, "tmp"),
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      TERM: "xterm-256color",
      SHONIN_HOME: shoninHome,
      ...Object.fromEntries(proxies.map((key) => [key, model.url])),
      NO_PROXY: "127.0.0.1",
      no_proxy: "127.0.0.1",
      ...setUps[name].call(this),
    };
  }

  /** Runs one turn with no terminal: `claude --print` or `codex exec`. */
  async run(prompt: string, flags: string[] = []) {
    const args =
      this.name === "claude"
        ? ["--print", prompt, "--permission-mode", "manual", ...flags]
        : ["exec", "--skip-git-repo-check", ...flags, prompt];
    const child = spawn(agentPath(this.name), args, {
      cwd: this.project,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.running.add(child);
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output += text;
      });
    }
    const [code] = await once(child, "close");
    this.running.delete(child);
    return { code, output };
  }

  /** The tool call with which this agent runs a command, and has to ask first. */
  shell(command: string): [string, object] {
    if (this.name === "codex")
      return [
        "exec_command",
        { cmd: command, sandbox_permissions: "require_escalated", justification: "Run it" },
      ];
    const tool = { claude: "Bash", opencode: "bash", qwen: "run_shell_command" }[this.name];
    return [tool, { command, description: "Run it" }];
  }

  /** Ends every `run` that is under way. */
  async kill(signal: NodeJS.Signals = "SIGTERM") {
    await Promise.all([...this.running].map((child) => child.kill(signal) && once(child, "exit")));
  }

  async close() {
    await this.kill();
    await this.model.close();
    removeFolder(this.home);
  }

  private setUpClaude() {
    const state = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [API_KEY.slice(-20)] },
      projects: { [this.project]: { hasTrustDialogAccepted: true } },
    };
    writeFileSync(join(this.config, ".claude.json"), JSON.stringify(state));
    return {
      CLAUDE_CONFIG_DIR: this.config,
      ANTHROPIC_BASE_URL: this.model.url,
      ANTHROPIC_API_KEY: API_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      DISABLE_AUTOUPDATER: "1",
    };
  }

  private setUpOpenCode() {
    const options = { baseURL: `${this.model.url}/v1`, apiKey: API_KEY };
    const config = {
      $schema: "https://opencode.ai/config.json",
      autoupdate: false,
      share: "disabled",
      snapshot: false,
      model: "scripted/scripted",
      small_model: "scripted/scripted",
      enabled_providers: ["scripted"],
      // A model with a name like the second edits by patches.
      provider: {
        scripted: { npm: "@ai-sdk/openai-compatible", options, models: { scripted: {}, "gpt-5": {} } },
      },
    };
    writeFileSync(join(this.config, "opencode.json"), JSON.stringify(config));
    const off = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE"];
    return {
      ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
      npm_config_offline: "true",
    };
  }

  private setUpQwen() {
    const settings = {
      $version: 4,
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "openai" } },
      ui: { enableFollowupSuggestions: false, autoModeAcknowledged: true },
      memory: { enableManagedAutoMemory: false },
      tools: { approvalMode: "default" },
    };
    writeFileSync(join(this.config, "settings.json"), JSON.stringify(settings));
    return {
      OPENAI_API_KEY: API_KEY,
      OPENAI_BASE_URL: `${this.model.url}/v1`,
      OPENAI_MODEL: "scripted",
      // It would otherwise start itself a second time, with a larger heap.
      QWEN_CODE_NO_RELAUNCH: "true",
    };
  }

  private setUpCodex() {
    const config = `model = "scripted"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
web_search = "disabled"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "${this.model.url}/v1"
wire_api = "responses"

[projects.${JSON.stringify(this.project)}]
trust_level = "trusted"
`;
    writeFileSync(join(this.config, "config.toml"), config);
    return { CODEX_HOME: this.config };
  }
}
