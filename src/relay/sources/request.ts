// Reads what a program raises on the socket as a request.
import { createHmac } from "node:crypto";
import type { Choice } from "../../protocol/ask.js";
import type { Call } from "../../protocol/call.js";
import type { Raise } from "../../protocol/sources.js";
import type { AskRequest } from "../../queue/request.js";
import type { Credential } from "../../server/credential.js";
import type { Asker } from "../draft.js";

/** What the bridge knows of an agent that has a profile. Any other program goes by the name that it gives. */
export interface KnownAgent {
  id: string;
  title: string;
  /** The call without what changes nothing that runs. A grant covers the calls that are equal in this. */
  essenceOf?(call: Call): Call;
}

/** The same for every process that asks with this credential under this name. */
export function sourceIdOf(credentialId: string, agent: string): string {
  return `agent:${credentialId}:${agent}`;
}

export function askerOf({ id, title }: KnownAgent, credential: Pick<Credential, "id" | "name">): Asker {
  const name = `${title} on ${credential.name}`;
  return { source: { id: sourceIdOf(credential.id, id), agent: id, name }, name, credential: credential.id };
}

/** A source may put anything in a conversation's identity, and ids are stored and shown as they are. */
export function conversationIdOf({ source }: Asker, key: Buffer, session?: string, name?: string): string {
  const identity = JSON.stringify([source.id, session, session ? null : name]);
  return `${source.agent}:${createHmac("sha256", key).update(identity).digest("hex").slice(0, 24)}`;
}

export function requestOf(raise: Raise, agent: KnownAgent, who: Asker, key: Buffer): AskRequest {
  const { subject, session, via = "sdk" } = raise;
  const name = raise.conversation?.replace(/\s+/g, " ").trim() || agent.title;
  const id = conversationIdOf(who, key, session, name);
  const call = "call" in subject ? subject.call : null;
  const choices: Choice[] =
    call && session ? ["once", "session", "deny"] : [call ? "once" : "answer", "deny"];
  return {
    key: raise.request,
    subject,
    conversation: { id, name },
    choices,
    offered: "question" in subject && subject.question.notice ? [] : choices,
    grantable: call && session ? { session: id, essence: agent.essenceOf?.(call) } : undefined,
    via: raise.fromSupervisor ? [via, "supervisor"] : [via],
    expiresAt: new Date(Date.now() + raise.waitMs).toISOString(),
    canHandBack: raise.canHandBack ?? false,
    confirmation: "delivered",
    tellsResult: call ? raise.tellsResult : undefined,
    atDesk: raise.atDesk,
    onlyAtOnce: raise.onlyAtOnce,
  };
}
