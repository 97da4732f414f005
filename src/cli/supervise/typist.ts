import { stripVTControlCharacters } from "node:util";
import type { Launch } from "../../agents/profile.js";
import type { Review } from "../../protocol/supervisor.js";
import { Draft } from "./draft.js";
import { type Key, KeyReader } from "./keys.js";
import { type Request, requestFor } from "./request.js";
import type { Signal } from "./signals.js";

/** How long the person and the agent must both have been still. */
const QUIET_MS = 1000;
const ECHO_MS = 10_000;
const REMIND_MS = 5000;
const TICK_MS = 100;
const MAIN = "";

export interface TypistPorts {
  promptSign: Launch["promptSign"];
  toAgent(input: string): void;
  /** The model is about to get the whole of this review. */
  shown(id: string): Promise<unknown>;
  /** A review waits, and only the person can say that the prompt is free. */
  remind(): void;
}

interface Paste {
  request: Request;
  output: string;
  /** The person's keys, which follow once the paste has been entered. */
  held: string;
  /** Hooks that wait for the same, so that no tool can open a dialog before the Enter. */
  waiting: (() => void)[];
  giveUpAt: number;
}

/** Stands between the keyboard and the agent, and types each review when the agent's prompt is surely free. */
export class Typist {
  private readonly reader = new KeyReader();
  private readonly draft = new Draft();
  private readonly untyped = new Map<string, Review>();
  /** The main agent and any subagents that are in a turn. A tool's dialog opens only within one. */
  private readonly working = new Set<string>();
  private readonly ticking = setInterval(() => this.tick(), TICK_MS);
  private readonly seen = { tool: false, session: false, cursor: false };
  private paste: Paste | null = null;
  private entered: { id: string; text: string } | null = null;
  /** Whether a key has been pressed since work began. Claude Code runs none when a turn is interrupted. */
  private mayBeInterrupted = false;
  private stirredAt = 0;
  private reminded = false;

  constructor(private readonly ports: TypistPorts) {}

  add(review: Review): void {
    this.untyped.set(review.id, review);
  }

  remove(id?: string): void {
    if (id === undefined) this.untyped.clear();
    else this.untyped.delete(id);
  }

  fromPerson(input: string): Key[] {
    const keys = this.reader.read(input);
    for (const key of keys) this.draft.press(key);
    if (keys.length > 0) this.stir();
    if (keys.some(({ kind }) => kind !== "resume")) this.mayBeInterrupted = true;
    if (keys.some(({ kind }) => kind === "resume")) {
      if (this.mayBeInterrupted) this.working.clear();
      if (keys.length === 1) return keys;
    }
    if (this.paste && (keys.length > 0 || this.reader.isMidway || this.paste.held)) this.paste.held += input;
    else this.ports.toAgent(input);
    return keys;
  }

  fromAgent(output: string): void {
    const [shownAt, hiddenAt] = [output.lastIndexOf("\x1b[?25h"), output.lastIndexOf("\x1b[?25l")];
    if (shownAt !== hiddenAt) this.seen.cursor = shownAt > hiddenAt;
    if (!this.paste) return;
    this.paste.output += output;
    // A dialog ignores a paste but obeys Enter, so Enter waits until the prompt has drawn the paste.
    const drawn = stripVTControlCharacters(this.paste.output);
    if (drawn.includes("[Pasted") || drawn.includes(this.paste.request.seal)) this.endPaste(true);
  }

  /** The agent's hook waits until this resolves. */
  async signal({ event, agent = MAIN, prompt = "" }: Signal): Promise<void> {
    await new Promise<void>((resolve) => (this.paste ? this.paste.waiting.push(resolve) : resolve()));
    this.stir();
    if (event === "ended") this.working.delete(agent);
    else if (event === "working" || event === "prompt") {
      this.working.add(agent);
      this.mayBeInterrupted = false;
    } else {
      if (event === "session") this.working.delete(MAIN);
      if (event === "session" || !this.seen.tool) this.draft.sessionStarted();
      this.seen[event] = true;
    }
    if (event !== "prompt" || agent !== MAIN) return;
    const { entered } = this;
    if (!entered || !prompt.includes(entered.text)) return this.draft.submitted(prompt);
    this.entered = null;
    await this.ports.shown(entered.id);
  }

  stop(): void {
    clearInterval(this.ticking);
  }

  private stir(): void {
    this.stirredAt = performance.now();
    this.reminded = false;
  }

  private tick(): void {
    if (this.paste) return void (performance.now() > this.paste.giveUpAt && this.endPaste(false));
    const [review] = this.untyped.values();
    const stillMs = performance.now() - this.stirredAt;
    if (!review || stillMs < QUIET_MS || !this.seen.tool || !this.seen[this.ports.promptSign]) return;
    if (!this.draft.isEmpty || this.reader.isMidway) {
      if (stillMs < REMIND_MS || this.reminded) return;
      this.reminded = true;
      this.ports.remind();
    } else if (this.working.size === 0) this.beginPaste(review);
  }

  private beginPaste(review: Review): void {
    const request = requestFor(review, Date.now());
    this.untyped.delete(review.id);
    this.entered = { id: review.id, text: request.text };
    this.paste = { request, output: "", held: "", waiting: [], giveUpAt: performance.now() + ECHO_MS };
    this.ports.toAgent(`\x1b[200~${request.text}\x1b[201~`);
  }

  private endPaste(wasDrawn: boolean): void {
    const { held, waiting } = this.paste as Paste;
    this.paste = null;
    // If it was not drawn, nobody knows what the prompt holds.
    if (wasDrawn) this.working.add(MAIN);
    else this.draft.press({ kind: "other" });
    this.ports.toAgent(`${wasDrawn ? "\r" : ""}${held}`);
    for (const resume of waiting) resume();
  }
}
