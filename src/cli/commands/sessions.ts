import type { Command } from "commander";
import { type Session, type ShoninClient, ShoninError } from "../../client/index.js";
import { deviceAccess, withBridge } from "../../home/access.js";
import { define } from "../define.js";
import { inLanguage, listOr, span } from "../describe.js";
import { wholeId } from "../ids.js";
import { type JsonOption, paint, print } from "../output.js";

const LINES_OF_MESSAGE = 3;

export function addSessionCommands(program: Command): void {
  const command = (...rest: [string, string, string]): Command =>
    define(program, ...rest).option("--yes", "do not ask for confirmation");

  command("sessions", "List the sessions of every agent, with the latest first.", "shonin sessions").action(
    async (options: JsonOption) => {
      const sessions = await withBridge(deviceAccess(), (client) => client.call("sessions.list", {}));
      print(options, sessions, listOr("No agent has told of a session yet.", describeSession));
    },
  );

  command(
    "reply <session> <text>",
    "Reply to a session whose turn has finished.",
    'shonin reply claude:5b1e "Go on"',
  ).action(async (name: string, text: string, options: JsonOption) => {
    if (!text.trim()) throw new ShoninError("usage", "Give the text of the reply.");
    const session = await withBridge(deviceAccess(), async (client) =>
      client.call("sessions.reply", { id: await idOf(client, name), text }),
    );
    print(options, session, () => "Sent. The agent goes on.");
  });
}

export async function stopSession(name: string, options: JsonOption): Promise<void> {
  const session = await withBridge(deviceAccess(), async (client) =>
    client.call("sessions.stop", { id: await idOf(client, name) }),
  );
  print(options, session, ({ stopping, stop }) =>
    stopping ? `Stopping. ${stop.note ? inLanguage(stop.note) : ""}`.trim() : "Stopped.",
  );
}

async function idOf(client: ShoninClient, typed: string): Promise<string> {
  return wholeId(typed, await client.call("sessions.list", {}));
}

function describeSession(session: Session): string {
  const { id, source, name, folder, branch, state, lastTurn, lastMessage, stopping, reply, updatedAt } =
    session;
  const standing = stopping ? "stopping" : lastTurn && lastTurn !== "done" ? `${state} (${lastTurn})` : state;
  const lines = (lastMessage ?? "").split("\n").filter((line) => line.trim());
  return [
    `${paint("bold", id)}  ${paint(lastTurn === "failed" ? "red" : "yellow", standing)}  ${span(Date.now() - Date.parse(updatedAt))} ago`,
    name,
    paint("dim", [source.name, folder, branch && `on ${branch}`].filter(Boolean).join("  ")),
    ...lines.slice(0, LINES_OF_MESSAGE).map((line) => `> ${line}`),
    ...(lines.length > LINES_OF_MESSAGE ? ["> …"] : []),
    ...(state === "finished" && !reply.can && reply.note ? [paint("dim", inLanguage(reply.note))] : []),
  ].join("\n  ");
}
