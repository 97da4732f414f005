import xterm from "@xterm/headless";
import { type IPty, spawn } from "node-pty";
import { cliPath } from "../../src/home/paths.js";
import { until } from "./scratch.js";

/** A program in a terminal, as a person has it: keys go in, and a screen comes out. */
export class Terminal {
  /** Every byte that the program wrote, control sequences included. */
  raw = "";
  readonly exited: Promise<number>;
  private readonly pty: IPty;
  private readonly emulator: xterm.Terminal;
  private running = true;

  constructor(file, args, { env = process.env, cwd = undefined, cols = 160, rows = 50 }: any = {}) {
    this.emulator = new xterm.Terminal({ cols, rows, scrollback: 5000, allowProposedApi: true });
    this.pty = spawn(file, args, { name: "xterm-256color", cols, rows, cwd, env });
    this.pty.onData((data) => {
      this.raw += data;
      this.emulator.write(data);
    });
    // Programs ask a terminal where its cursor is and what it can do, and wait for the answer.
    this.emulator.onData((reply) => this.type(reply));
    this.exited = new Promise((resolve) => {
      this.pty.onExit(({ exitCode, signal }) => {
        this.running = false;
        this.emulator.write("", () => resolve(signal ? 128 + signal : exitCode));
      });
    });
  }

  /** The built command line, in this SHONIN_HOME. */
  static cli(home, args, { env = {}, ...options }: any = {}) {
    const whole = { ...process.env, LANG: "C.UTF-8", SHONIN_HOME: home, ...env };
    return new Terminal(process.execPath, [cliPath, ...args], { ...options, env: whole });
  }

  get pid() {
    return this.pty.pid;
  }

  type(keys) {
    if (this.running) this.pty.write(keys);
  }

  resize(cols, rows) {
    this.emulator.resize(cols, rows);
    this.pty.resize(cols, rows);
  }

  /** The screen and what has scrolled off it, with the lines that the terminal wrapped joined again. */
  screen() {
    const buffer = this.emulator.buffer.active;
    let text = "";
    for (let row = 0; row < buffer.length; row++) {
      const wraps = buffer.getLine(row + 1)?.isWrapped;
      text += `${buffer.getLine(row)?.translateToString(!wraps)}${wraps ? "" : "\n"}`;
    }
    return text.replace(/ +$/gm, "").trimEnd();
  }

  async shows(wanted: string | RegExp) {
    const isShown = (text) => (typeof wanted === "string" ? text.includes(wanted) : wanted.test(text));
    await until(() => isShown(this.screen())).catch(() => {
      throw new Error(`The terminal never showed ${wanted}. It shows:\n${this.screen()}`);
    });
  }

  async close(signal = "SIGTERM") {
    if (this.running) this.pty.kill(signal);
    const insist = setTimeout(() => this.pty.kill("SIGKILL"), 10_000);
    await this.exited;
    clearTimeout(insist);
  }
}
