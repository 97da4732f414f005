// All that is particular to one agent. To add an agent, write one of these and list it in profiles/index.ts.

import type { SourceOutcome, SourceRequest } from "../client/source.js";
import type { CallResult } from "../protocol/ask.js";
import type { Call, Question } from "../protocol/call.js";
import type { Finding } from "../protocol/finding.js";
import type { Session } from "../protocol/sessions.js";
import type { TurnNews } from "../protocol/source-sessions.js";
import type { DryRun } from "./dry-run.js";
import type { HookFlags } from "./hook.js";
import type { ProbeReply } from "./probe.js";

export type Input = Record<string, unknown>;

export type AgentProfile = HookProfile | PluginProfile;

interface Profile {
  /** Its name on the command line and in the log. */
  id: string;
  title: string;
  /** How long an ask waits where no person has a prompt open, unless `--wait` is given. */
  waitSeconds: number;
  /** The call without what changes nothing that runs. A grant covers the calls that are equal in this. */
  essenceOf?(call: Call): Call;
  /** Set if `shonin supervise` can run it. */
  supervise?(): Promise<Launch>;
}

/** An agent that runs a command for each of its events, and reads a decision from it. */
export interface HookProfile extends Profile {
  /** Reads what the agent gives its hook. It throws a ShoninError for what it cannot read. */
  read(payload: Input): AgentEvent;
  /** Plays on `files` what a tool would change. It may throw if the change does not fit. */
  rehearse(use: ToolUse, files: DryRun): void;
  /** For a tool that is itself a question. Undefined for any other. */
  converse?(use: ToolUse, put: Put): Promise<Permission | null> | undefined;
  /** What the hook prints for a decision. */
  word(permission: Permission, payload?: Input): object;
  /** Whether the agent may keep its own prompt open despite an allow. The hook is then run again, with `ALLOWED_EVENT`. */
  mayIgnoreAllow?(payload: Input): boolean;
  /** Set if its hooks can tell where it runs and what its turns are. */
  desk?(): Promise<DeskProfile>;
  install: HookInstall;
}

/** An agent that loads a plugin. The plugin starts `shonin hook` once, and keeps it running. */
export interface PluginProfile extends Profile {
  /** Talks to the plugin on standard input and output, until the input ends. */
  serve(flags: HookFlags): Promise<void>;
  install: PluginInstall;
}

export type AgentEvent =
  /**
   * `identity` is set if the agent will report that the tool ran, and is equal in that report.
   * With `spansTurns` it names no turn, so a report is put down only to a call that was allowed here.
   * With `isAside` no answer can end its turn, so a stop has to wait for the next ask.
   */
  | { type: "permission"; use: ToolUse; identity?: unknown[]; spansTurns?: boolean; isAside?: boolean }
  | { type: "notice"; prompt: OwnPrompt }
  | { type: "nothing" }
  | { type: "ran"; identity: unknown[]; result(): CallResult }
  | { type: "turn"; news: TurnNews["event"]; turn?: string };

/** A prompt of the agent's that no hook can answer. */
export interface OwnPrompt extends Required<Pick<Question, "notice" | "text">> {
  isOpen(): boolean;
}

/** An agent's process, and what can be done to its session from outside. `payload` is any hook's input. */
export interface DeskProfile {
  /** `parent` is the process that started the hook. */
  seatOf(payload: Input, parent: number): Promise<Seat>;
  /** Whether its own prompt for this ask stays hidden until the hook has ended. */
  hidesPrompt(payload: Input): boolean;
  /** Whether a reviewer of its own would answer this ask, if the hook did not. */
  hasReviewer?(): boolean;
  controlOf(payload: Input, seat: Seat): Control;
  /** The denial that also ends the turn, for an agent that can be stopped in no other way. */
  stoppingDenial?: Permission;
}

export interface Seat {
  /** A person started it in order to talk to it. */
  isInteractive: boolean;
  /** The devices of the terminals in which it is shown. */
  terminals: string[];
  /** The session lasts while one of these processes does. */
  pids: number[];
  /** The server that runs its turns, if that is another process. A turn there outlasts its terminal. */
  server?: number;
}

export interface Control {
  abilities: Pick<Session, "reply" | "stop">;
  reply?(text: string): Promise<void>;
  /** Set if no hook reports the turn that a reply starts. `reply` then resolves only once the agent has taken it. */
  replyStartsTurn?: boolean;
  stop?(): Promise<void>;
  /** It is asked every second, for the end of a turn that no hook reports. */
  poll?(): Pick<TurnNews, "event" | "turn"> | undefined;
  /** For a seat with a server. */
  isWorking?(): boolean;
}

export interface ToolUse extends Pick<Call, "tool" | "kind" | "target" | "sandbox" | "inexact"> {
  input: Input;
  /** Null where the agent does not say. */
  folder: string | null;
  /** Where the command runs, if the agent keeps that out of the call. */
  runsIn?: string;
  /** What the person should know besides. */
  reason?: string;
}

export type Task = Pick<SourceRequest, "session"> & { conversation: string };

export type Permission =
  { behavior: "allow"; updatedInput?: Input } | { behavior: "deny"; message: string; interrupt?: true };

/** Raises one ask, on the terms of whoever serves the request. */
export type Put = (
  subject: ({ call: Call } | { question: Question }) & Pick<SourceRequest, "isStale">,
) => Promise<SourceOutcome>;

/** Where `connect` puts the hook, in a JSON file that has a list of hooks for each event. */
export interface HookInstall {
  by: "hook";
  file(): string;
  /** What the agent reads besides strict JSON. */
  tolerates?: ("byteOrderMark" | "comments")[];
  /** A hook's `timeout`, if the agent does not take it in seconds. */
  timeoutOf?(seconds: number): number;
  /** The first is the one that asks. */
  events: [string, ...string[]];
  /** Further events for its other prompts. With `waits`, the agent waits for the hook as it does for an ask. */
  promptEvents?: { name: string; waits: boolean }[];
  /** What the agent shows while the hook waits. */
  statusMessage: string;
  /** The further events that tell of sessions and results. `--asks-only` leaves them out. */
  sessionEvents: string[];
  /** What in the agent's own settings would keep its asks from arriving. `others` are our hooks for other events. */
  check(hook: InstalledHook, others: InstalledHook[]): Promise<Finding[]>;
}

/** Where `connect` puts the plugin, which is one file. */
export interface PluginInstall {
  by: "plugin";
  /** The folder of the agent's settings. */
  folder(): string;
  file(): string;
  /** The plugin's built script, from the package's root. It finds our command line in `COMMAND`. */
  script: string;
  askSettings(): Promise<AskSettings>;
  /** Loads this text as the agent would, and has it pass on `doctor`'s probe. It throws if that fails. */
  probe(text: string): Promise<ProbeReply>;
  check(): Promise<SettingsCheck>;
}

/** The settings without which the agent would not ask at all. `connect` offers them. */
export interface AskSettings {
  /** A JSON file, which may have comments. */
  file: string;
  /** `own` is that file as the person has written it. */
  valuesFor(own: Input): { at: string[]; set: unknown }[];
}

export interface SettingsCheck {
  /** The files that the agent reads, and so must be able to parse. */
  files: string[];
  findings: Finding[];
}

/** Our hook as it stands in a settings file, whether `connect` or a person wrote it. */
export interface InstalledHook {
  path: string;
  event: string;
  /** Its command line. */
  words: string[];
  /** Any value of that file. */
  setting(...at: string[]): unknown;
  group: Input;
  handler: Input;
  /** The group's place in the event's list, and the handler's in the group. */
  place: [number, number];
}

/** How one run of the agent gets a supervisor's hooks and tool. The person's settings stay as they are. */
export interface Launch {
  /** What shows that its prompt is ready: its hook for a session's start, or its cursor. */
  promptSign: "session" | "cursor";
  /** All of the agent's arguments: ours, then the person's. */
  argumentsFor(run: SupervisedRun): string[] | Promise<string[]>;
}

export interface SupervisedRun {
  program: string;
  theirs: string[];
  /** A private folder for files that last as long as the run. */
  folder: string;
  /** The command line for each hook that says whether the agent is working. */
  hookCommand: string;
  server: { name: string; tool: string; command: string; args: string[] };
  /** What the commands that the agent runs must inherit. */
  env: Record<string, string>;
}
