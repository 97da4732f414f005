// How the agent's hooks and its MCP server tell `shonin supervise` what the agent is doing.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { readJsonIfPresent, writeAtomically } from "../../home/files.js";
import { folderFiles } from "../../home/supervisor-folder.js";

export interface Signal {
  /** `tool`: the MCP server has started. */
  event: "tool" | "session" | "prompt" | "working" | "ended";
  /** Absent for the main agent. */
  agent?: string;
  prompt?: string;
}

interface Listening {
  port: number;
  /** Other users can reach loopback, but cannot read this. */
  key: string;
}

const EVENTS: Record<string, Signal["event"]> = {
  SessionStart: "session",
  UserPromptSubmit: "prompt",
  PreToolUse: "working",
  Stop: "ended",
  StopFailure: "ended",
  SubagentStop: "ended",
  Interrupt: "ended",
};

/** Reads a hook's input, in which Claude Code and Codex agree. */
export function signalOf({ hook_event_name, agent_id, prompt }: Record<string, string>): Signal | undefined {
  const event = EVENTS[hook_event_name ?? ""];
  return event && { event, agent: agent_id ?? undefined, prompt };
}

/** Resolves once the signal has been acted on. */
export async function sendSignal(folder: string, signal: Signal): Promise<void> {
  const listening = readJsonIfPresent<Listening>(folderFiles(folder).signals);
  if (!listening) return;
  const socket = connect(listening.port, "127.0.0.1");
  await once(socket.end(listening.key + JSON.stringify(signal)).resume(), "close");
}

/** Returns a function that stops listening. */
export async function receiveSignals(
  folder: string,
  act: (signal: Signal) => Promise<void>,
): Promise<() => void> {
  const key = randomUUID();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let message = "";
    socket.unref().setEncoding("utf8");
    socket.on("error", () => {});
    socket.on("data", (text) => {
      message += text;
      if (message.length >= key.length && !message.startsWith(key)) socket.destroy();
    });
    socket.on("end", () => {
      void Promise.resolve()
        .then(() => (message.startsWith(key) ? act(JSON.parse(message.slice(key.length))) : undefined))
        .catch(() => {})
        .then(() => socket.end());
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const listening: Listening = { port: (server.address() as AddressInfo).port, key };
  writeAtomically(folderFiles(folder).signals, JSON.stringify(listening));
  return () => server.close();
}
