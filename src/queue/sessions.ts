// How a source's adapter tells of its sessions and results, and how it is asked to reply or to stop.
import type { Ask } from "../protocol/ask.js";
import type { Activity } from "../protocol/conversations.js";
import type { Session, TurnEnd } from "../protocol/sessions.js";
import type { AskRecord } from "./record.js";

/** Every text is raw. A member that is left out stays as it was. */
export interface SessionNews extends Pick<Session, "id" | "source"> {
  /** What the source calls the conversation. */
  name?: string;
  folder?: string | null;
  /** The path of the folder's Git root. */
  repo?: string | null;
  branch?: string | null;
  /** When it happened, if news can overtake each other. */
  atMs?: number;
  event:
    | { type: "started" | "ended" }
    /** A turn has begun. `text` is left out if it was not the person who wrote it. */
    | { type: "prompt"; text?: string }
    /** With `atDesk` its alert waits a little, and with `isSilent` there is none. */
    | { type: "finished"; how: TurnEnd; text?: string; atDesk?: boolean; isSilent?: boolean };
}

/** The way to one session's agent. Its methods throw a ShoninError that names the cause. */
export interface SessionHost {
  abilities: Pick<Session, "reply" | "stop">;
  /** Resolves once the agent has the text. */
  reply(text: string): Promise<void>;
  stop(): Promise<void>;
}

export interface RawResult {
  failed: boolean | null;
  exitCode?: number | null;
  output?: string | null;
}

export interface SessionRegistry {
  take(news: SessionNews): void;
  get(id: string): Session | undefined;
  /** For `AskRequest.session`. */
  labelOf(id: string): Ask["session"];
  /** `find` is asked often, and gives undefined for a session that is out of its reach. One that stays so ends. */
  addHosts(find: (session: Pick<Session, "id" | "source">) => SessionHost | undefined): void;
  /** An allowed call is over. */
  setResult(record: AskRecord, result: RawResult): void;
}

/** Every text is given raw. */
export interface ActivityLog {
  add(conversation: string, kind: Activity["kind"], text?: string, tool?: string | null): void;
  toolStarted(conversation: string, tool: string, rawArguments: Record<string, unknown>): void;
  hasMovedOn(conversation: string, since: string): boolean;
}

/** The repo, the source's own name for the conversation, and the task. Each is already escaped. */
export function sessionName(own: string, about: Pick<Session, "repo" | "task"> | undefined): string {
  const { repo, task } = about ?? {};
  const place = repo && !own.startsWith(repo) ? `${repo}, ${own}` : own;
  return task ? `${place}: ${task}` : place;
}
