// The bridge's end of src/cli/hook.cts. A hook sends a line about itself and then its input. It gets its output, or nothing.
import { rmSync } from "node:fs";
import { createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { homeFiles, installedBuild } from "../../home/paths.js";
import type { Shortcut } from "./shortcut.js";

/** The system would cut a longer path short without a word. */
const LONGEST_PATH = 100;

/**
 * For the process that holds this home's lock. Only its own user can enter the home, and so reach the socket.
 * It returns the way to stop, which also removes the socket.
 */
export function serveShortcut(home: string, url: string): () => void {
  const path = homeFiles(home).hookSocket;
  if (Buffer.byteLength(path) > LONGEST_PATH) return () => {};
  const build = installedBuild();
  let shortcut: Promise<Shortcut> | undefined;

  async function outputFor(message: Buffer): Promise<string> {
    // After an upgrade, it is the whole hook that replaces this bridge.
    if (installedBuild() !== build) return "";
    shortcut ??= import("./shortcut.js").then(({ Shortcut }) => new Shortcut(home, url));
    const end = message.indexOf("\n");
    const output = await (await shortcut).answer(
      JSON.parse(message.toString("utf8", 0, end)),
      message.subarray(end + 1),
    );
    return output ? `${JSON.stringify(output)}\n` : "";
  }

  rmSync(path, { force: true });
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    socket.on("error", () => {});
    // Whatever fails here fails again in the whole hook, which says why.
    const output = await buffer(socket.iterator({ destroyOnReturn: false }))
      .then(outputFor)
      .catch(() => "");
    socket.end(output);
  })
    .on("error", () => {})
    .listen(path);
  return () => void server.close();
}
