/**
 * Hands a listener's error to the program, as a browser does for its own listeners: to the handler for uncaught
 * errors if there is one, and otherwise to the console. It never ends the program.
 */
export function reportListenerError(error: unknown): void {
  if (!globalThis.process?.emit) reportError(error);
  else if (!process.emit("uncaughtException", error as Error)) console.error(error);
}
