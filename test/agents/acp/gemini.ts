// The real Gemini CLI over ACP, in a scratch home, talking only to a scripted model on loopback.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { modulesOf } from "../../support/packages.mjs";
import { removeFolder, scratchFolder } from "../../support/scratch.js";
import { Editor, turnIn } from "./editor.js";

const SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: "gemini-api-key" } },
  model: { name: "gemini-2.5-flash" },
  tools: { useRipgrep: false },
};

export const gemini = { id: "gemini", hidesPrompt: false, takesReason: false, start };

async function start(shoninHome: string, waitSeconds: number) {
  const home = scratchFolder();
  const project = join(home, "project");
  for (const folder of [project, join(home, ".gemini")]) mkdirSync(folder);
  writeFileSync(join(home, ".gemini/settings.json"), JSON.stringify(SETTINGS));
  writeFileSync(join(home, ".gemini/trustedFolders.json"), JSON.stringify({ [project]: "TRUST_FOLDER" }));
  const model = await startModel();
  const env = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: home,
    SHONIN_HOME: shoninHome,
    GEMINI_API_KEY: "scripted",
    GOOGLE_GEMINI_BASE_URL: model.url,
    GEMINI_CLI_NO_RELAUNCH: "true",
  };
  const words = ["--wait", `${waitSeconds}`, "--", join(modulesOf("gemini"), ".bin/gemini"), "--acp"];
  const editor = await new Editor(words, { env, cwd: project }).open();
  return {
    editor,
    project,
    script: model.script,
    run: async (...commands: string[]) =>
      turnIn(editor, model.script(...commands.map((command): Call => ["run_shell_command", { command }]))),
    kill: () => editor.killAgent(),
    async close() {
      await editor.close();
      model.server.close().closeAllConnections();
      removeFolder(home);
    },
  };
}

type Call = [name: string, args: object];

async function startModel() {
  const scripts = new Map<string, Call[]>();
  const server = createServer(async (request, response) => {
    const { contents = [] }: any = await json(request).catch(() => ({}));
    const said = (contents.at(-1)?.parts ?? []).map(({ text }) => text).join();
    const calls = [...scripts].findLast(([prompt]) => said.includes(prompt))?.[1];
    const parts = calls?.map(([name, args]) => ({ functionCall: { name, args } })) ?? [{ text: "ALLDONE" }];
    const reply = JSON.stringify({
      candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
    });
    const streams = request.url?.includes("streamGenerateContent");
    response.writeHead(200, { "content-type": streams ? "text/event-stream" : "application/json" });
    response.end(streams ? `data: ${reply}\n\n` : reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    server,
    url: `http://127.0.0.1:${(server.address() as any).port}`,
    /** A prompt that makes the model make these calls at once, and then say ALLDONE. */
    script(...calls: Call[]) {
      const prompt = `A scripted task, ${randomBytes(4).toString("hex")}`;
      scripts.set(prompt, calls);
      return prompt;
    },
  };
}
