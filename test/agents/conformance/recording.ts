// The driver for an agent's recordings. A player in a terminal stands in for the agent.
import { join } from "node:path";
import { runCli } from "../../support/cli.js";
import { Terminal } from "../../support/pty.js";
import { removeFolder, scratchFolder, until } from "../../support/scratch.js";
import type { Driver } from "./driver.js";

interface Recording extends Pick<Driver, "id" | "hidesPrompt"> {
  player: "hook" | "plugin";
  /** The file that `connect` writes, from HOME. */
  installed: string;
  /** What the agent sent for one shell command, in order. */
  payloads: object[];
  /** What it sets for its hooks. */
  env?: Record<string, string>;
}

export function recording({ env: own, ...recorded }: Recording): Driver {
  const { id, hidesPrompt } = recorded;
  return {
    id,
    hidesPrompt,
    takesReason: true,
    async start(shoninHome, waitSeconds) {
      const home = scratchFolder();
      const env = { PATH: process.env.PATH, HOME: home, ...own };
      const connected = await runCli(shoninHome, ["connect", id, "--yes", "--wait", `${waitSeconds}`], {
        env: { ...env, CLAUDE_CONFIG_DIR: "", CODEX_HOME: "", QWEN_HOME: "", XDG_CONFIG_HOME: "" },
      });
      if (connected.code !== 0) throw new Error(connected.stderr);
      const given = JSON.stringify({ ...recorded, installed: join(home, recorded.installed) });
      const player = join(import.meta.dirname, `${recorded.player}-player.mjs`);
      const terminal = new Terminal(process.execPath, [player, given], { env, cwd: home });
      await terminal.shows("READY");
      let turns = 0;
      return {
        async run(...commands) {
          const turn = ++turns;
          terminal.type(`${JSON.stringify(commands)}\r`);
          return {
            async answer(isYes) {
              if (hidesPrompt) terminal.type(" ");
              await terminal.shows(`PROMPT ${turn}.`);
              terminal.type(isYes ? "y" : "n");
            },
            finished: async () =>
              (await until(() => new RegExp(`DONE ${turn}\\.(.*?)END`, "s").exec(terminal.screen())))[1],
          };
        },
        kill: () => terminal.close("SIGKILL"),
        async close() {
          await terminal.close();
          removeFolder(home);
        },
      };
    },
  };
}
