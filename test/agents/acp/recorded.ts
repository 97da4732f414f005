import { join } from "node:path";
import { removeFolder, scratchFolder } from "../../support/scratch.js";
import { Editor, turnIn } from "./editor.js";

/** The driver for an agent's recording. `name` is what the agent calls itself. */
export function acpRecording(id: string, name: string, file: string) {
  const recording = join(import.meta.dirname, `../../fixtures/acp/${file}.json`);
  const player = [process.execPath, join(import.meta.dirname, "player.mjs"), name, recording];
  return {
    id,
    hidesPrompt: false,
    takesReason: false,
    async start(shoninHome: string, waitSeconds: number, flags: string[] = []) {
      const project = scratchFolder();
      const env = { PATH: process.env.PATH, SHONIN_HOME: shoninHome };
      const words = ["--wait", `${waitSeconds}`, ...flags, "--", ...player];
      const editor = await new Editor(words, { env, cwd: project }).open();
      return {
        editor,
        project,
        run: async (...commands: string[]) => turnIn(editor, JSON.stringify(commands)),
        kill: () => editor.killAgent(),
        close: () => editor.close().then(() => removeFolder(project)),
      };
    },
  };
}
