// Codex's shared server speaks JSON-RPC over a WebSocket on a Unix socket.
import { on, once } from "node:events";
import { connect } from "node:net";
import { WebSocket } from "ws";
import { packageVersion } from "../../../home/paths.js";

const PATIENCE_MS = 10_000;

export async function callServer(path: string, method: string, params: object): Promise<void> {
  const socket = new WebSocket("ws://localhost/", {
    createConnection: () => connect(path),
    perMessageDeflate: false,
  });
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const send = (message: object): void => socket.send(JSON.stringify(message));
  try {
    await once(socket, "open", { signal });
    send({
      id: 1,
      method: "initialize",
      params: { clientInfo: { name: "shonin", version: packageVersion() } },
    });
    for await (const [data] of on(socket, "message", { signal })) {
      const { id, method: theirs, error } = JSON.parse(String(data));
      if (theirs) continue;
      if (error) throw new Error(`Codex refused: ${error.message}`);
      if (id === 2) return;
      send({ id: 2, method, params });
    }
  } finally {
    socket.on("error", () => {}).terminate();
  }
}
