import { shoninHome } from "../../home/paths.js";
import { makeFolder, removeFolder, sweepFolders } from "../../home/supervisor-folder.js";
import { ShoninError } from "../../protocol/errors.js";
import { type ConnectionOptions, SupervisorConnection } from "./connection.js";
import { findAgent, MARKER, runOf } from "./find-agent.js";
import { loadPty, makeRaw, type Pty } from "./pty.js";
import { receiveSignals } from "./signals.js";
import { Typist } from "./typist.js";

/** A window title and a bell: the screen itself is the agent's. */
const REMINDER = "\x1b]2;An ask waits: press Ctrl-] when the prompt is empty\x07\x07";
/** Time for the agent to put the terminal back as it was, after Ctrl-Z. */
const SUSPEND_MS = 300;

export interface SuperviseOptions extends Pick<ConnectionOptions, "issuer" | "terms"> {
  command: string;
  args: string[];
  name?: string;
  note(text: string): void;
}

/** Runs the agent in this terminal until it exits, and gives its exit code. */
export async function supervise(options: SuperviseOptions): Promise<number> {
  const { issuer, terms, note } = options;
  const spawnPty = loadPty();
  const agent = await findAgent(options.command);
  const { stdin, stdout } = process;
  if (!stdin.isTTY || !stdout.isTTY) throw new ShoninError("usage", "`shonin supervise` needs a terminal.");

  const home = shoninHome();
  sweepFolders(home);
  const folder = makeFolder(home);
  process.once("exit", () => removeFolder(folder));
  let pty: Pty | undefined;
  const typist = new Typist({
    promptSign: agent.promptSign,
    toAgent: (input) => pty?.write(input),
    shown: (id) => connection.markShown(id),
    remind: () => stdout.write(REMINDER),
  });
  const connection: SupervisorConnection = new SupervisorConnection({
    issuer,
    terms,
    folder,
    name: options.name ?? `supervisor (${agent.title})`,
    review: (review) => typist.add(review),
    ended: (id) => typist.remove(id),
  });
  const stopSignals = await receiveSignals(folder, (signal) => typist.signal(signal));
  try {
    const args = await agent.argumentsFor(runOf(agent.program, options.args, folder));
    await connection.join();
    note(`${agent.title} reviews the asks of ${terms.sources.join(", ")}.`);
    note("Reviews pause while you type. If you leave the prompt empty without sending, press Ctrl-].");
    pty = spawnPty(agent.program, args, {
      cols: stdout.columns,
      rows: stdout.rows,
      env: { ...process.env, ...MARKER },
    });
    const code = await attach(pty, typist);
    if (connection.revoked) note("The supervisor was revoked while it ran, and reviewed nothing after that.");
    return code;
  } finally {
    connection.leave();
    typist.stop();
    stopSignals();
  }
}

/** Joins this terminal to the agent's, with the typist between them. */
async function attach(pty: Pty, typist: Typist): Promise<number> {
  const { stdin, stdout } = process;
  const resize = (): void => pty.resize(stdout.columns, stdout.rows);
  let suspending: ReturnType<typeof setTimeout> | undefined;

  // The agent has no shell of its own to return to, so this process stops in its place.
  function suspend(): void {
    stdin.setRawMode(false);
    process.kill(0, "SIGTSTP");
    makeRaw();
    resize();
    process.kill(-pty.pid, "SIGCONT");
  }

  makeRaw();
  stdin.setEncoding("utf8").on("data", (input: string) => {
    if (!typist.fromPerson(input).some(({ kind }) => kind === "suspend")) return;
    clearTimeout(suspending);
    suspending = setTimeout(suspend, SUSPEND_MS);
  });
  stdin.on("error", () => pty.kill("SIGHUP"));
  stdout.on("resize", resize);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => pty.kill(signal));
  pty.onData((output) => {
    stdout.write(output);
    typist.fromAgent(output);
  });
  const code = await new Promise<number>((resolve) => {
    pty.onExit(({ exitCode, signal }) => resolve(signal ? 128 + signal : exitCode));
  });
  clearTimeout(suspending);
  stdout.off("resize", resize);
  stdin.setRawMode(false).pause();
  return code;
}
