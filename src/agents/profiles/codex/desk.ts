// Codex's processes. In a terminal it usually leaves its turns to one server, which all of its terminals share.
import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { type Process, processes } from "../../../home/processes.js";
import { isObject } from "../../../protocol/parse.js";
import { NOT_INTERACTIVE } from "../../desk/wording.js";
import { realPath } from "../../dry-run.js";
import type { Control, DeskProfile, Input, Seat } from "../../profile.js";
import { hasAutomaticReviewer, readConfig } from "./config.js";
import { lastEvent } from "./events.js";
import { inCodexHome } from "./home.js";

const CODEX = /^(?:\S*\/)?codex[\w.-]*(?: |$)/;
/** A subcommand, after any options. A prompt that starts with the same word only gets the shorter wait. */
const subcommand = (names: string): RegExp =>
  new RegExp(`^\\S+(?: -\\S+(?: [^-\\s]\\S*)?)* (?:${names})(?: |$)`);
const ONE_TURN = subcommand("exec|e|review");
const SERVER = subcommand("app-server|mcp-server");
const TURN_EDGE = /"type":"(?:task_started|task_complete|turn_aborted)"/;
const CONTROL_SOCKET = "app-server-control/app-server-control.sock";
const NO_SERVER = {
  en: "This Codex runs without its shared server, so it can be stopped only in its terminal.",
  ja: "この Codex は共有サーバーを使っていないため、ターミナルでしか止められません。",
};

export const desk: DeskProfile = {
  async seatOf({ cwd }, parent) {
    const all = await processes();
    const byId = new Map(all.map((each) => [each.pid, each]));
    // A shell may stand between Codex and its hook.
    const starter = byId.get(parent);
    const own = [starter, byId.get(starter?.parent ?? 0)].find((each) => each && CODEX.test(each.command));
    if (!own || ONE_TURN.test(own.command))
      return { isInteractive: false, terminals: [], pids: [own?.pid ?? parent] };
    if (!SERVER.test(own.command)) return seatIn([own]);
    const shown = all.filter(
      ({ terminal, command }) =>
        terminal && CODEX.test(command) && !ONE_TURN.test(command) && !SERVER.test(command),
    );
    // The server does not say which terminal has the session, so it is any that was opened in its folder.
    const here = shown.filter(({ pid }) => realPath(`/proc/${pid}/cwd`) === realPath(String(cwd)));
    const isShared = own.command.includes("--managed-daemon") && shown.length > 0;
    return {
      ...seatIn(!isShared ? [{ ...own, terminal: undefined }] : here.length > 0 ? here : shown),
      server: own.pid,
    };
  },
  hidesPrompt: () => true,
  hasReviewer: () => hasAutomaticReviewer(readConfig(inCodexHome("config.toml"))),
  controlOf,
};

function seatIn(shown: Process[]): Seat {
  return {
    isInteractive: true,
    terminals: shown.flatMap(({ terminal }) => terminal ?? []),
    pids: shown.map(({ pid }) => pid),
  };
}

function controlOf({ session_id, transcript_path }: Input, { isInteractive, server }: Seat): Control {
  const [threadId, transcript] = [String(session_id), String(transcript_path)];
  const hasServer = server !== undefined && existsSync(inCodexHome(CONTROL_SOCKET));
  const lastEdge = (): Input => lastEvent(transcript, (line) => TURN_EDGE.test(line)) ?? {};
  const call = async (method: string, params: object): Promise<void> =>
    (await import("./server.js")).callServer(inCodexHome(CONTROL_SOCKET), method, { threadId, ...params });
  let size: number | undefined;
  let toldOf: unknown;
  const sinceSeconds = Math.floor(performance.timeOrigin / 1000);
  return {
    abilities: {
      reply: { can: isInteractive, note: isInteractive ? undefined : NOT_INTERACTIVE },
      stop: { can: hasServer, note: hasServer ? undefined : NO_SERVER },
    },
    async reply(message) {
      // Codex holds its queue after an interrupt, so the server is the better way where there is one.
      if (hasServer) return call("turn/start", { input: [{ type: "text", text: message }] });
      // The error's own message would quote the reply.
      await promisify(execFile)("codex", ["queue", "--thread", threadId, `--message=${message}`]).catch(
        (error) => {
          throw new Error(`\`codex queue\` failed: ${error.stderr?.trim() || error.code}`);
        },
      );
    },
    stop: () => call("turn/interrupt", { turnId: lastEdge().turn_id }),
    isWorking: () => lastEdge().type === "task_started",
    poll() {
      const before = size;
      size = statSync(transcript, { throwIfNoEntry: false })?.size;
      const { error, turn_id, completed_at: at } = size === before ? ({} as Input) : lastEdge();
      if (!isObject(error) || turn_id === toldOf || Number(at) < sinceSeconds) return undefined;
      toldOf = turn_id;
      return {
        turn: String(turn_id),
        event: { type: "finished", how: "failed", text: String(error.message).slice(0, 10_000) },
      };
    },
  };
}
