import { createInterface, emitKeypressEvents, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";

/** A prompt opens only after this long with no key pressed, so that nothing typed ahead reaches it. */
const QUIET_MS = 500;

export interface Prompt {
  /** What a line would answer. Prompts with one subject are the same prompt. */
  subject: string;
  label: string;
}

interface LineListener {
  /** A line that was begun and ended at the prompt that is open now. */
  entered(text: string): void;
  quit(): void;
}

/** The line at the foot of the terminal. It belongs to the prompt that was open at its first key. */
export class OwnedLine {
  private readonly editor: Interface;
  private prompt: Prompt | null = null;
  private isOpen = false;
  private opening: ReturnType<typeof setTimeout> | undefined;
  private begunFor: string | null = null;
  private pasting = false;

  constructor(private readonly listener: LineListener) {
    // The editor gets keys only through `press`.
    const input = new PassThrough();
    this.editor = createInterface({
      input,
      output: process.stdout,
      terminal: true,
      historySize: 0,
      prompt: "",
    });
    this.editor.on("line", (text) => this.finish(text));
    this.editor.on("SIGTSTP", () => {});
    this.editor.once("close", () => listener.quit());
    emitKeypressEvents(process.stdin);
    process.stdin.setRawMode(true).on("keypress", this.press).once("end", listener.quit).resume();
    process.stdout.write("\x1b[?2004h");
  }

  /** Null when there is nothing to answer. */
  offer(prompt: Prompt | null): void {
    const isNew = prompt?.subject !== this.prompt?.subject;
    this.prompt = prompt;
    if (isNew) this.openWhenQuiet();
    this.draw();
  }

  /** Prints above the line. */
  say(text: string): void {
    const { rows } = this.editor.getCursorPos();
    // The editor's next drawing starts by moving up over the rows that it last used.
    process.stdout.write(`${rows > 0 ? `\x1b[${rows}A` : ""}\r\x1b[J${text}\n${"\n".repeat(rows)}`);
    this.draw();
  }

  close(): void {
    clearTimeout(this.opening);
    process.stdout.write("\x1b[?2004l\n");
    process.stdin.off("keypress", this.press).setRawMode(false).pause();
    this.editor.removeAllListeners("close").close();
  }

  private readonly press = (text: string | undefined, key: Key): void => {
    if (this.editor.line === "") this.begunFor = this.isOpen && this.prompt ? this.prompt.subject : null;
    if (!this.isOpen) this.openWhenQuiet();
    if (key.name === "paste-start" || key.name === "paste-end") this.pasting = key.name === "paste-start";
    else if (this.pasting) this.editor.write(text?.replace(/\p{Cc}/gu, " ") ?? "");
    else this.editor.write(text ?? "", key);
    if (this.editor.getPrompt() !== this.label()) this.draw();
  };

  private finish(text: string): void {
    if (this.isOpen && this.begunFor === this.prompt?.subject) this.listener.entered(text);
    else if (text.trim()) this.say("Not sent: that line was not begun at this prompt.");
    this.draw();
  }

  private openWhenQuiet(): void {
    this.isOpen = false;
    clearTimeout(this.opening);
    this.opening = setTimeout(() => {
      // Keys that came while the process was held up are read before an immediate, and restart the wait.
      const timer = this.opening;
      setImmediate(() => {
        if (this.opening !== timer || process.stdin.isPaused()) return;
        this.isOpen = true;
        this.draw();
      });
    }, QUIET_MS);
  }

  private label(): string {
    if (this.editor.line !== "" && this.begunFor !== this.prompt?.subject) return "(will not be sent) ";
    return this.isOpen && this.prompt ? this.prompt.label : "";
  }

  private draw(): void {
    this.editor.setPrompt(this.label());
    this.editor.prompt(true);
  }
}
