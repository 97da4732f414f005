import { type DestinationStream, type Logger, pino } from "pino";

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
  return {
    logger: pino(options, stream),
    close: () => new Promise((resolve) => stream.end(() => resolve())),
  };
}
