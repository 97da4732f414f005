// Follows the sessions of one agent and their turns, from the editor's requests and the agent's replies.
import { limits } from "../../protocol/constants.js";
import type { TurnEnd } from "../../protocol/sessions.js";
import type { TurnNews } from "../../protocol/source-sessions.js";
import type { Input } from "../profile.js";
import { at, objectsIn, sessionIn, textAt } from "./messages.js";

export interface TurnStep {
  type: "turn";
  session: string;
  folder: string | null;
  event: TurnNews["event"];
}

interface Turn {
  /** The key of its prompt. */
  prompt: string;
  /** The agent's latest message. */
  said: string;
  /** Something else has come since, so the next words begin a new message. */
  hasMovedOn: boolean;
  isCancelled: boolean;
}

const OPENS = /^session\/(?:new|load|resume|fork)$/;
const CLOSES = /^session\/(?:close|delete)$/;
const ENDINGS = new Map<unknown, TurnEnd>([
  ["end_turn", "done"],
  ["cancelled", "stopped"],
]);

export class Turns {
  private readonly folders = new Map<string, string>();
  private readonly running = new Map<string, Turn>();
  /** The editor's requests about sessions, until the agent has replied. */
  private readonly requests = new Map<string, { method: string; session?: string; folder?: string }>();

  folderOf(session: string): string | null {
    return this.folders.get(session) ?? null;
  }

  isCancelled(session: string): boolean {
    return this.running.get(session)?.isCancelled ?? false;
  }

  cancel(session: string): void {
    const turn = this.running.get(session);
    if (turn) turn.isCancelled = true;
  }

  requested(key: string, method: string, params: unknown): TurnStep[] {
    const session = sessionIn(params);
    const isPrompt = method === "session/prompt";
    if (!isPrompt && !OPENS.test(method) && !CLOSES.test(method)) return [];
    this.requests.set(key, { method, session, folder: textAt(params, "cwd") });
    if (!isPrompt || !session) return [];
    this.running.set(session, { prompt: key, said: "", hasMovedOn: false, isCancelled: false });
    const texts = objectsIn(at(params, "prompt")).flatMap((block) => textAt(block, "text") ?? []);
    return this.step(session, { type: "prompt", text: texts.join("\n").slice(0, limits.textLength) });
  }

  replied(key: string, { result, error }: Input): TurnStep[] {
    const request = this.requests.get(key);
    if (!request) return [];
    this.requests.delete(key);
    const { method, folder } = request;
    const session = (OPENS.test(method) && sessionIn(result)) || request.session;
    if (!session) return [];
    if (method === "session/prompt") return this.finish(session, key, result, error);
    if (error != null) return [];
    if (OPENS.test(method)) {
      if (folder?.startsWith("/")) this.folders.set(session, folder);
      return this.step(session, { type: "started" });
    }
    const steps = this.step(session, { type: "ended" });
    this.folders.delete(session);
    this.running.delete(session);
    return steps;
  }

  updated(session: string, update: Input): void {
    const turn = this.running.get(session);
    if (!turn) return;
    if (update.sessionUpdate === "tool_call") turn.hasMovedOn = true;
    const text = update.sessionUpdate === "agent_message_chunk" && textAt(update, "content", "text");
    if (!text) return;
    turn.said = ((turn.hasMovedOn ? "" : turn.said) + text).slice(0, limits.textLength);
    turn.hasMovedOn = false;
  }

  private finish(session: string, prompt: string, result: unknown, error: unknown): TurnStep[] {
    const turn = this.running.get(session);
    // A later prompt has taken this one's place, and the session is still at work on it.
    if (turn?.prompt !== prompt) return [];
    this.running.delete(session);
    const reason = textAt(result, "stopReason");
    const how = turn.isCancelled ? "stopped" : (ENDINGS.get(reason) ?? "failed");
    const why = textAt(error, "message") ?? `The turn ended with ${reason ?? "no reason"}.`;
    const text = how === "failed" ? why.slice(0, limits.textLength) : turn.said;
    return this.step(session, { type: "finished", how, text });
  }

  private step(session: string, event: TurnStep["event"]): TurnStep[] {
    return [{ type: "turn", session, folder: this.folderOf(session), event }];
  }
}
