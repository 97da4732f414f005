// Loads the installed plugin as OpenCode does, and gives it a made-up event.
import { valueAt } from "../../../home/values.js";
import { PROBE_EVENT, PROBE_MS } from "../../hook.js";
import type { ProbeReply } from "../../probe.js";
import type { Context, ShoninPlugin } from "./plugin.js";

export const PROBE_ROUTE = "/shonin/probe";

/** It throws with the plugin's own warning. */
export async function probe(text: string): Promise<ProbeReply> {
  const loaded: { ShoninPlugin: typeof ShoninPlugin } = await import(
    `data:text/javascript;base64,${Buffer.from(text).toString("base64")}`
  );
  let post: Context["client"]["_client"]["post"];
  let patience: NodeJS.Timeout | undefined;
  const answered = new Promise<ProbeReply>((resolve, reject) => {
    patience = setTimeout(reject, PROBE_MS, new Error("It gave no answer."));
    post = async ({ url, body }) => {
      if (url === PROBE_ROUTE) resolve(body as ProbeReply);
      else reject(new Error(String(valueAt(body, ["message"]))));
      return { response: { ok: true } };
    };
  });
  let hooks: Awaited<ReturnType<typeof ShoninPlugin>> | undefined;
  try {
    hooks = await loaded.ShoninPlugin({
      directory: process.cwd(),
      client: { _client: { post: (request) => post(request) } },
    });
    await hooks.event({ event: { type: PROBE_EVENT } });
    return await answered;
  } finally {
    clearTimeout(patience);
    await hooks?.dispose();
  }
}
