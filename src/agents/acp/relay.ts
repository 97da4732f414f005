// `shonin acp`: runs an agent for an editor, and carries out the steps that their exchange calls for.
import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { shoninHome } from "../../home/paths.js";
import { limits } from "../../protocol/constants.js";
import { messageOf } from "../../protocol/errors.js";
import { type BridgeFlags, checkBridgeFlags, wayTo } from "../access.js";
import { Attended } from "../desk/attended.js";
import { Cards } from "./cards.js";
import { Exchange, type Step } from "./exchange.js";
import { Lines } from "./lines.js";
import { RelayedSessions } from "./relayed.js";

export interface RelayFlags extends BridgeFlags {
  wait: number;
  agent?: string;
  asksOnly?: boolean;
}

type Agent = ChildProcessByStdio<Writable, Readable, null>;
type Exit = [code: number | null, signal: NodeJS.Signals | null];

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;
/** A program that the agent has left behind may hold its output open. */
const SILENCE_MS = 500;
/** How long an editor is kept waiting for the agent's exit, while the bridge is told of it. */
const FAREWELL_MS = 3000;
const ABILITIES = {
  reply: {
    can: false,
    note: {
      en: "Only its editor can start a turn. The editor would not know of one that began elsewhere.",
      ja: "ターンを開始できるのはエディターだけです。ほかの場所で始めたターンは、エディターに伝わりません。",
    },
  },
  stop: { can: true },
};
const TOO_LONG = `It is larger than ${limits.sourceFrameBytes / 2 ** 20} MiB.`;

/** Gives how the agent ended. It throws if the agent cannot be started. `note` writes a line for the person. */
export async function runRelay(
  [program, ...args]: [string, ...string[]],
  flags: RelayFlags,
  note: (text: string) => void,
): Promise<Exit> {
  checkBridgeFlags(flags);
  const relayed = new RelayedSessions(flags.home ?? shoninHome());
  const agent = spawn(program, args, {
    stdio: ["pipe", "pipe", "inherit"],
    env: { ...process.env, ...relayed.env },
  });
  for (const signal of SIGNALS) process.on(signal, () => agent.kill(signal));
  await once(agent, "spawn");

  const exchange = new Exchange(program, flags.agent);
  const handBack = (why: string): void => note(`shonin: an ask is left to the editor. ${why}`);
  // A supervisor's prompts are other agents' asks, and its turns are no news to the person.
  const tellsSessions = !flags.asksOnly && !process.env.SHONIN_SUPERVISOR;
  const controlOf = (id: string) => ({ abilities: ABILITIES, stop: async () => carryOut(exchange.stop(id)) });
  const sessions = tellsSessions ? new Attended(flags, controlOf) : undefined;
  const cards = new Cards(
    { ...flags, sessions: tellsSessions },
    {
      decided: (card, answer) => carryOut(exchange.decide(card, answer)),
      failed: (error) => handBack(messageOf(error)),
    },
  );
  const towards = {
    agent: new Lines({
      mayAlter: () => exchange.mayAlter,
      read: (line, pass) => carryOut(exchange.fromEditor(line), pass),
      skip: () => {},
    }),
    editor: new Lines({
      mayAlter: () => exchange.mayAlter,
      read: (line, pass) => carryOut(exchange.fromAgent(line), pass),
      skip: (head) => carryOut(exchange.unread(head, TOO_LONG)),
    }),
  };

  function carryOut(steps: Step[], pass?: (line: Buffer) => void): void {
    for (const step of steps) {
      if (step.type === "pass") pass?.(step.line);
      else if (step.type === "send") towards[step.to].insert(step.line);
      else if (step.type === "close") cards.close(step.card, step.answer);
      else if (step.type === "result") cards.finished(step.card, step.result);
      else if (step.type === "hand_back") handBack(step.why);
      else if (step.type === "raise") {
        sessions?.notice(step.session, step.use.folder, exchange.agent);
        cards.raise(step, exchange.agent);
      } else {
        if (step.event.type === "started" || step.event.type === "prompt") claim(step.session);
        void sessions?.tell(step, exchange.agent);
      }
    }
  }

  /** The agent's own hook may have a way to a bridge where the relay has none. */
  function claim(session: string): void {
    relayed.add(session);
    wayTo(flags).catch(() => relayed.remove(session));
  }

  // Once either pipe has closed, no decision can reach the agent.
  const cutOff = (): void => void cards.withdrawAll();
  process.stdin.on("error", () => towards.agent.end()).pipe(towards.agent);
  towards.agent.once("finish", cutOff).pipe(agent.stdin);
  agent.stdin.on("error", cutOff);
  agent.stdout.pipe(towards.editor).pipe(process.stdout, { end: false });
  process.stdout.removeAllListeners("error").on("error", () => {
    cutOff();
    agent.stdout.destroy();
    towards.editor.resume();
  });

  const exit = (await once(agent, "exit")) as Exit;
  cutOff();
  await drain(agent, towards.editor);
  await Promise.race([cards.withdrawAll().then(() => sessions?.endAll()), sleep(FAREWELL_MS)]);
  return exit;
}

/** Returns once the editor has been given all that the agent wrote. */
async function drain({ stdout }: Agent, towardsEditor: Lines): Promise<void> {
  const closed = finished(stdout).catch(() => {});
  let hasFlowed = true;
  for (const event of ["data", "resume"])
    stdout.on(event, () => {
      hasFlowed = true;
    });
  while (!stdout.destroyed && (hasFlowed || stdout.isPaused())) {
    hasFlowed = false;
    await Promise.race([closed, sleep(SILENCE_MS).then(() => new Promise(setImmediate))]);
  }
  stdout.unpipe();
  await finished(towardsEditor.end()).catch(() => {});
  await new Promise((written) => process.stdout.write("", written));
}
