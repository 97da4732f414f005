import { type DestinationStream, type Logger, pino } from "pino";

/** Lines this close together are one write, since each write wakes another thread. `close` loses none. */
const GATHER_MS = 100;

/**
 * JSON lines, to standard error or to a file that is rotated. Callers log ids and states, never a
 * call's text, a reason or a credential.
 */
export async function createLogger(file: string | null): Promise<{ logger: Logger; close(): Promise<void> }> {
  const options = {
    level: process.env.SHONIN_LOG_LEVEL ?? (!file && process.stderr.isTTY ? "warn" : "info"),
  };
  if (!file) return { logger: pino(options, process.stderr as DestinationStream), close: async () => {} };
  const { createStream } = await import("rotating-file-stream");
  const stream = createStream(file, { size: "5M", rotate: 3, mode: 0o600 });
  // A log that cannot be written must not take the bridge with it.
  stream.on("error", () => {});
  const gathered: DestinationStream = {
    write(line) {
      if (!stream.writableCorked) {
        stream.cork();
        setTimeout(() => stream.uncork(), GATHER_MS).unref();
      }
      stream.write(line);
    },
  };
  return {
    logger: pino(options, gathered),
    close: () => new Promise((resolve) => stream.end(() => resolve())),
  };
}
