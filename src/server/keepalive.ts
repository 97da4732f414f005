import type { WebSocket } from "ws";

/** Ends a socket whose other end has been silent for a whole interval after a ping. */
export function dropWhenSilent(socket: WebSocket, intervalMs: number): void {
  let heard = true;
  const hear = (): void => {
    heard = true;
  };
  const timer = setInterval(() => {
    if (!heard) return socket.terminate();
    heard = false;
    socket.ping();
  }, intervalMs);
  socket.on("pong", hear).on("message", hear);
  socket.once("close", () => clearInterval(timer));
}
