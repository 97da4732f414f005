// How `init` talks to the person. For a script it asks nothing, and each question takes the answer that changes least.
import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { ShoninError } from "../../protocol/errors.js";
import { note, paint } from "../output.js";

export class Dialogue {
  readonly isInteractive: boolean;
  wasStopped = false;
  private readonly isJson: boolean;

  constructor({ yes, json }: { yes?: boolean; json?: boolean }) {
    this.isInteractive = !yes && Boolean(process.stdin.isTTY);
    this.isJson = Boolean(json);
  }

  /** Under --json, standard output holds only the result. */
  say(text: string): void {
    if (this.isJson) note(text);
    else process.stdout.write(`${text}\n`);
  }

  heading(text: string): void {
    this.say(`\n${this.isJson ? text : paint("bold", text)}`);
  }

  /** Enter gives `usual`. A script's answer is always no. */
  async agrees(question: string, usual: boolean): Promise<boolean> {
    while (this.isInteractive) {
      const answer = (await this.line(`${question} ${usual ? "[Y/n]" : "[y/N]"} `)).toLowerCase();
      if (/^(|y|yes|n|no)$/.test(answer)) return answer ? answer.startsWith("y") : usual;
      note("Type y or n.");
    }
    return false;
  }

  /** Enter picks the first. */
  async pick<Key extends string>(options: [key: Key, label: string][]): Promise<Key> {
    this.say(options.map(([, label], index) => `  ${index + 1}. ${label}`).join("\n"));
    for (;;) {
      const picked = options[Number((await this.line("Which one? [1] ")) || 1) - 1];
      if (picked) return picked[0];
      note(`Type a number from 1 to ${options.length}.`);
    }
  }

  /** With `isSecret`, what is typed is not shown. Ctrl-C and Ctrl-D end the command. */
  async line(prompt: string, isSecret = false): Promise<string> {
    const output = isSecret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
    const terminal = createInterface({ input: process.stdin, output, terminal: true });
    if (isSecret) process.stderr.write(prompt);
    const answer = await new Promise<string | null>((resolve) => {
      terminal.once("close", () => resolve(null));
      terminal.question(prompt, resolve);
    });
    terminal.close();
    if (isSecret || answer === null) note("");
    if (answer !== null) return answer.normalize("NFKC").trim();
    this.wasStopped = true;
    throw new ShoninError("failed", "Stopped. What was done stays, and `shonin init` goes on from there.");
  }
}
