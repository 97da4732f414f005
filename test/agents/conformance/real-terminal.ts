// The driver for a real agent in its terminal interface.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Reply } from "../../support/agent-model.js";
import { type AgentName, agentPath, ScratchAgent } from "../../support/agents.js";
import { Terminal } from "../../support/pty.js";
import { until } from "../../support/scratch.js";
import { cliOf } from "../support.js";
import type { RunningAgent, Turn } from "./driver.js";

interface Manual {
  id: AgentName;
  hidesPrompt: boolean;
  /** What its screen shows when it is ready for a prompt, when it works, and when it asks. */
  signs: { ready: string; busy: RegExp; dialog: string };
  /** It runs before `connect`. */
  prepare?(scratch: ScratchAgent): void;
}

const [ENTER, ESCAPE, ARROW_LEFT] = ["\r", "\x1b", "\x1b[D"];
/** An agent takes an Enter straight after other keys for part of a paste. */
const PASTE_MS = 600;

export function realTerminal(manual: Manual) {
  return {
    id: manual.id,
    hidesPrompt: manual.hidesPrompt,
    takesReason: true,
    async start(shoninHome: string, waitSeconds: number) {
      const scratch = await ScratchAgent.create(manual.id, shoninHome);
      execFileSync("git", ["init", "-q", scratch.project]);
      manual.prepare?.(scratch);
      const { code, stderr } = await cliOf(
        scratch,
        "connect",
        manual.id,
        "--yes",
        "--wait",
        `${waitSeconds}`,
      );
      if (code !== 0) throw new Error(stderr);
      const agent = new RealAgent(scratch, manual);
      await agent.terminal.shows(manual.signs.ready);
      return agent;
    },
  };
}

export class RealAgent implements RunningAgent {
  readonly terminal: Terminal;

  constructor(
    readonly scratch: ScratchAgent,
    private readonly manual: Manual,
  ) {
    this.terminal = new Terminal(agentPath(manual.id), [], { env: scratch.env, cwd: scratch.project });
  }

  run(...commands: string[]) {
    return this.prompt({ together: commands.map((command) => this.scratch.shell(command)) });
  }

  /** Types a prompt, at which the model gives these replies in turn. */
  async prompt(...replies: Reply[]): Promise<Turn & { prompt: string }> {
    const { terminal, scratch, manual } = this;
    const { model } = scratch;
    const { busy, dialog } = manual.signs;
    const prompt = model.script(...replies);
    const isTaken = () => model.turns.some((turn) => turn.prompt.includes(prompt));
    const isShown = (sign: string) => terminal.screen().includes(sign);
    let isRefused = false;
    terminal.type(prompt);
    await terminal.shows(prompt);
    await sleep(PASTE_MS);
    terminal.type(ENTER);
    await this.until(isTaken);
    return {
      prompt,
      answer: async (isYes) => {
        if (manual.hidesPrompt) terminal.type(ARROW_LEFT);
        await terminal.shows(dialog);
        await sleep(PASTE_MS);
        terminal.type(isYes ? ENTER : ESCAPE);
        await this.until(() => !isShown(dialog));
        isRefused = !isYes;
      },
      finished: async () => {
        await this.until(() => isRefused || model.results(prompt).length >= replies.length);
        await this.until(() => !busy.test(terminal.screen()) && !isShown(dialog));
        return model.results(prompt).join("\n");
      },
    };
  }

  kill() {
    return this.terminal.close("SIGKILL");
  }

  async close() {
    try {
      // What it has started would go on writing to its home for a moment.
      process.kill(-this.terminal.pid, "SIGKILL");
    } catch {}
    await this.terminal.exited;
    await this.scratch.close();
  }

  private until(check: () => boolean) {
    return until(check).catch((error) => {
      throw new Error(`${error.message}. The terminal shows:\n${this.terminal.screen()}`);
    });
  }
}
