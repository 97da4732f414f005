import type { Key } from "./keys.js";

interface Line {
  /** What was typed or pasted since the last key of unknown effect. */
  text: string[];
  /** Whether there was such a key: it may have recalled history, or opened a menu. */
  unsure: boolean;
}

const blank = (): Line => ({ text: [], unsure: false });
const isBlank = ({ text, unsure }: Line): boolean => text.length === 0 && !unsure;

/**
 * Whether the person has anything under way at the agent's prompt, judged from their keys. Enter settles
 * nothing, since it may add a line or open a menu: only the agent can say that a line was taken.
 */
export class Draft {
  private line = blank();
  /** Lines ended with Enter, of which the agent has said nothing. */
  private entered: Line[] = [];

  get isEmpty(): boolean {
    return this.entered.length === 0 && isBlank(this.line);
  }

  press(key: Key): void {
    if (key.kind === "text") this.line.text.push(key.text);
    else if (key.kind === "backspace") this.line.text.pop();
    else if (key.kind === "enter") {
      if (!this.isEmpty) this.entered.push(this.line);
      this.line = blank();
    } else if (key.kind === "resume") {
      this.entered = [];
      this.line = blank();
    } else this.line = { text: [], unsure: true };
  }

  /** The agent took this prompt. That may have been queued, and the last line have opened a menu since. */
  submitted(prompt: string): void {
    const last = this.lastEntered();
    const isOnlyCandidate = this.entered.length === 1 && !/^[/!]/.test(last);
    if (isOnlyCandidate || (last !== "" && prompt.trim().endsWith(last))) this.entered = [];
  }

  /** The agent began a session: what was entered answered an opening dialog, or was a command like /clear. */
  sessionStarted(): void {
    const last = this.lastEntered();
    if (last.length <= 1 || /^\/(clear|new)$/.test(last)) this.entered = [];
  }

  private lastEntered(): string {
    return this.entered.at(-1)?.text.join("").trim() ?? "";
  }
}
