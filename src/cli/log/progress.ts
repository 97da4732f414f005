/** Tells on standard error how far a long check has come. A short one prints nothing. */
export class Progress {
  private readonly everyMs = process.stderr.isTTY ? 250 : 2000;
  private dueAt = performance.now() + this.everyMs;
  private isOnScreen = false;

  show(done: number, total: number): void {
    if (performance.now() < this.dueAt) return;
    this.dueAt = performance.now() + this.everyMs;
    const line = `Checked ${done} of ${total} entries.`;
    this.isOnScreen = process.stderr.isTTY;
    process.stderr.write(this.isOnScreen ? `\r${line}` : `${line}\n`);
  }

  end(): void {
    if (this.isOnScreen) process.stderr.write("\r\x1b[K");
  }
}
