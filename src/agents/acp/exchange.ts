// What the relay makes of each line and each decision. It does nothing itself, and gives the steps to take in order.
import type { CallResult } from "../../protocol/ask.js";
import { messageOf } from "../../protocol/errors.js";
import { writeJson } from "../../protocol/exact-number.js";
import { isObject } from "../../protocol/parse.js";
import type { Input } from "../profile.js";
import { agentIdOf } from "../profiles/acp.js";
import {
  type Answer,
  answerIn,
  at,
  CANCEL_REQUEST,
  CANCEL_TURN,
  keyOf,
  lineOf,
  messageOn,
  REQUEST_PERMISSION,
  type Request,
  requestIn,
  resultFor,
  sessionIn,
  textAt,
} from "./messages.js";
import { type Described, describe, resultIn, type Told, toldAfter } from "./tool-call.js";
import { type TurnStep, Turns } from "./turns.js";

/** `card` numbers one showing of a request. A request whose call changes gets a new one. */
export type Step =
  /** What goes on in place of the line that was read. Without this step, the line is dropped. */
  | { type: "pass"; line: Buffer }
  | { type: "send"; to: "agent" | "editor"; line: Buffer }
  | ({ type: "raise"; card: number; session: string } & Described)
  /** The card can no longer decide anything. `answer` is the editor's, or a cancellation. */
  | { type: "close"; card: number; answer: Answer }
  | { type: "result"; card: number; result: CallResult }
  | { type: "hand_back"; why: string }
  | TurnStep;

/** A permission request that the agent still waits on. */
interface Open {
  request: Request;
  id: unknown;
  /** The id by which the editor knows it. */
  editorId: unknown;
  call: Call;
  /** What the updates and this request say together. */
  told: Told;
  card: number;
  /** What its card shows, as JSON. */
  shown: string;
}

interface Call {
  /** What its updates say. */
  told: Told;
  allowed?: Open;
}

const MOST_CALLS = 500;

export class Exchange {
  /** Which agent it is, whatever the person calls it. */
  private product: string;
  private readonly turns = new Turns();
  /** By the key of the agent's id. */
  private readonly open = new Map<string, Open>();
  /** The keys of the requests that were taken from the editor, whose late replies the agent must not get. */
  private readonly withdrawn = new Set<string>();
  private readonly calls = new Map<string, Call>();
  private initialize: string | undefined;
  private speaksOurVersion = true;
  private cards = 0;

  /** `name` outweighs the one that the agent gives. */
  constructor(
    program: string,
    private readonly name?: string,
  ) {
    this.product = agentIdOf(program);
  }

  /** What the cards call the agent. */
  get agent(): string {
    return this.name ?? this.product;
  }

  /** While this is false, every line passes as it is. */
  get mayAlter(): boolean {
    return this.open.size + this.withdrawn.size > 0;
  }

  fromAgent(line: Buffer): Step[] {
    const pass: Step = { type: "pass", line };
    let message: Input;
    try {
      message = messageOn(line);
    } catch (error) {
      return [pass, ...this.unread(line, messageOf(error))];
    }
    const { id, method, params } = message;
    if (method === REQUEST_PERMISSION) return this.asked(message, pass);
    if (method === "session/update") return [pass, ...this.updated(params)];
    if (method !== CANCEL_REQUEST) return [pass, ...(method === undefined ? this.replied(id, message) : [])];
    const open = this.open.get(keyOf(at(params, "requestId")) ?? "");
    if (!open) return [pass];
    // An editor cannot know the agent's own id for a request that was given another.
    return open.editorId === open.id ? [pass, this.close(open, "cancel")] : this.cancel(open);
  }

  fromEditor(line: Buffer): Step[] {
    const pass: Step = { type: "pass", line };
    let message: Input;
    try {
      message = messageOn(line);
    } catch {
      return [pass];
    }
    const { id, method, params } = message;
    const key = keyOf(id);
    if (method === CANCEL_TURN) return [pass, ...this.cancelled(sessionIn(params))];
    if (key === undefined) return [pass];
    if (method === "initialize") this.initialize = key;
    if (typeof method === "string")
      return [...(this.speaksOurVersion ? this.turns.requested(key, method, params) : []), pass];
    const open = [...this.open.values()].find(({ editorId }) => keyOf(editorId) === key);
    if (!open) return this.withdrawn.delete(key) ? [] : [pass];
    const reply = open.editorId === open.id ? line : lineOf({ ...message, id: open.id });
    return [{ type: "pass", line: reply }, this.close(open, answerIn(open.request, message))];
  }

  /** For the start of a line of the agent's, or the whole of it. */
  unread(line: Buffer, why: string): Step[] {
    return line.includes("request_permission") ? [{ type: "hand_back", why }] : [];
  }

  /** Answers the request of this card and no other. It gives no step if that card has closed. */
  decide(card: number, answer: Answer): Step[] {
    const open = [...this.open.values()].find((each) => each.card === card);
    if (!open) return [];
    this.close(open, answer);
    return this.answer(open, answer);
  }

  /** As the editor's own stop button does it. */
  stop(session: string): Step[] {
    this.turns.cancel(session);
    return [
      { type: "send", to: "agent", line: lineOf({ method: CANCEL_TURN, params: { sessionId: session } }) },
      ...this.openIn(session).flatMap((open) => this.cancel(open)),
    ];
  }

  private asked(message: Input, pass: Step): Step[] {
    const { id, params } = message;
    const key = keyOf(id);
    if (key === undefined) return [pass, { type: "hand_back", why: "It has no id." }];
    const twin = this.open.get(key);
    if (twin)
      return [pass, this.close(twin, "cancel"), { type: "hand_back", why: "Another request has its id." }];
    // The editor may yet answer the prompt that had this id before, and that answer is not for this call.
    const editorId = this.withdrawn.has(key) ? `shonin-${++this.cards}` : id;
    let request: Request;
    try {
      if (!this.speaksOurVersion) throw new Error("The agent speaks another version of ACP than 1.");
      request = requestIn(params);
    } catch (error) {
      this.withdrawn.delete(key);
      return [pass, { type: "hand_back", why: messageOf(error) }];
    }
    const { session, toolCall } = request;
    const call = this.callOf(session, toolCall.toolCallId);
    const told = toldAfter(call.told, toolCall, "request");
    const open = { request, id, editorId, call, told, card: 0, shown: "" };
    const forward: Step =
      editorId === id ? pass : { type: "pass", line: lineOf({ ...message, id: editorId }) };
    if (this.turns.isCancelled(session)) return [forward, ...this.answer(open, "cancel")];
    this.open.set(key, open);
    return [forward, ...this.show(open)];
  }

  private updated(params: unknown): Step[] {
    const [session, update] = [sessionIn(params), at(params, "update")];
    if (!session || !isObject(update)) return [];
    this.turns.updated(session, update);
    const { sessionUpdate: type, toolCallId } = update;
    if ((type !== "tool_call" && type !== "tool_call_update") || typeof toolCallId !== "string") return [];
    const call = this.callOf(session, toolCallId);
    const waiting = [...this.open.values()].filter((open) => open.call === call);
    // An agent may give a new call the id of an earlier one.
    if (type === "tool_call" && waiting.length === 0) call.told = { fields: {} };
    for (const each of [call, ...waiting, call.allowed])
      if (each) each.told = toldAfter(each.told, update, "update");
    const result = resultIn((call.allowed ?? call).told, this.product);
    if (!result) return waiting.flatMap((open) => this.show(open));
    this.calls.delete(writeJson([session, toolCallId]));
    const closed = waiting.map((open) =>
      this.close(open, update.status === "completed" ? "allow" : "cancel"),
    );
    return call.allowed ? [...closed, { type: "result", card: call.allowed.card, result }] : closed;
  }

  private replied(id: unknown, reply: Input): Step[] {
    const key = keyOf(id);
    if (key === undefined) return [];
    if (key === this.initialize) {
      const name = textAt(reply, "result", "agentInfo", "name");
      this.initialize = undefined;
      this.speaksOurVersion = (at(reply, "result", "protocolVersion") ?? 1) === 1;
      if (name) this.product = agentIdOf(name);
    }
    return this.turns.replied(key, reply).flatMap((step) => {
      // A subagent in the background may still ask after a turn that went well.
      const isCutShort =
        step.event.type === "ended" || (step.event.type === "finished" && step.event.how !== "done");
      return [...(isCutShort ? this.cancelled(step.session) : []), step];
    });
  }

  /** The editor replies to these requests itself. */
  private cancelled(session: string | undefined): Step[] {
    return this.openIn(session).map((open) => this.close(open, "cancel"));
  }

  private callOf(session: string, id: string): Call {
    const key = writeJson([session, id]);
    const call = this.calls.get(key) ?? { told: { fields: {} } };
    this.calls.set(key, call);
    const isAwaited = (each: Call): boolean => [...this.open.values()].some((open) => open.call === each);
    const spare = this.calls.size > MOST_CALLS && [...this.calls].find(([, each]) => !isAwaited(each));
    if (spare) this.calls.delete(spare[0]);
    return call;
  }

  /** Raises a card, in place of one that no longer shows the call as it is. */
  private show(open: Open): Step[] {
    const { session } = open.request;
    const described = describe(open.told, this.product, this.turns.folderOf(session));
    const shown = writeJson([described.use, described.diffs]);
    if (shown === open.shown) return [];
    const outdated: Step[] = open.card ? [{ type: "close", card: open.card, answer: "cancel" }] : [];
    open.shown = shown;
    open.card = ++this.cards;
    return [...outdated, { type: "raise", card: open.card, session, ...described }];
  }

  private cancel(open: Open): Step[] {
    return [this.close(open, "cancel"), ...this.answer(open, "cancel")];
  }

  private close(open: Open, answer: Answer): Step {
    const { id, call, card } = open;
    this.open.delete(keyOf(id) as string);
    if (answer === "allow") call.allowed = open;
    return { type: "close", card, answer };
  }

  private answer({ id, editorId, request }: Open, answer: Answer): Step[] {
    this.withdrawn.add(keyOf(editorId) as string);
    return [
      { type: "send", to: "agent", line: lineOf({ id, result: resultFor(request, answer) }) },
      {
        type: "send",
        to: "editor",
        line: lineOf({ method: CANCEL_REQUEST, params: { requestId: editorId } }),
      },
    ];
  }

  private openIn(session: string | undefined): Open[] {
    return [...this.open.values()].filter(({ request }) => request.session === session);
  }
}
