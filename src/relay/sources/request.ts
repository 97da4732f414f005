// Turns a source's request into an ask.
import { createHmac } from "node:crypto";
import { titleOf } from "../../agents/names.js";
import { fingerprintOf, prepareCall, prepareQuestion, presentText } from "../../consent/index.js";
import { heldReach, narrowReach } from "../../consent/reach.js";
import type { Credential } from "../../devices/credentials.js";
import type { Ask, Choice } from "../../protocol/ask.js";
import type { Call } from "../../protocol/call.js";
import type { Raise } from "../../protocol/sources.js";
import type { AskDraft } from "../../queue/record.js";

const PREFIX = "agent:";
const REACH = { session: heldReach.session, ...narrowReach(true) };

/** The same for every process that asks with this credential under this name. */
export function sourceIdOf(credentialId: string, agent: string): string {
  return `${PREFIX}${credentialId}:${agent}`;
}

export function isAgentAsk({ source }: Ask): boolean {
  return source.id.startsWith(PREFIX);
}

export function draftOf(raise: Raise, credential: Credential, key: Buffer): AskDraft {
  const { agent, subject, session, via = "sdk" } = raise;
  const source = {
    id: sourceIdOf(credential.id, agent),
    agent,
    name: `${titleOf(agent)} on ${credential.name}`,
  };
  const task = raise.conversation?.replace(/\s+/g, " ").trim() || titleOf(agent);
  const asker = { agent: source.name, conversation: task };
  const { shown, digest, card, secrets } =
    "call" in subject ? prepareCall(subject.call, asker, key) : prepareQuestion(subject.question, asker, key);
  const identity = JSON.stringify([source.id, session, session ? null : task]);
  const conversationId = `${agent}:${hashOf(identity, credential, key)}`;
  const call = "call" in subject ? subject.call : null;
  const unlasting: Choice[] = [call ? "once" : "answer", "deny"];
  const choices: Choice[] = call && session ? ["once", "session", "deny"] : unlasting;
  const grantable = call && session && !call.touchesShonin && !call.smartDenied && !card.denyOnly;
  return {
    key: raise.request,
    kind: call ? "approval" : "question",
    source,
    conversation: { id: conversationId, name: presentText(task, key, secrets) },
    shown,
    digest,
    card,
    choices,
    offered: grantable ? choices : unlasting,
    reach: grantable ? REACH : {},
    terms: grantable
      ? {
          fingerprint: fingerprintOf(detailOf(call, agent), key),
          session: conversationId,
          holdsSession: true,
        }
      : null,
    via: raise.fromSupervisor ? [via, "supervisor"] : [via],
    expiresAt: new Date(Date.now() + raise.waitMs).toISOString(),
    canHandBack: raise.canHandBack ?? false,
    confirmation: "delivered",
  };
}

/** A credential's next ask is nearly always in the conversation of its last. */
const lastHashed = new WeakMap<Credential, { identity: string; hash: string }>();

/** A source may put anything in a conversation's identity, and ids are stored and shown as they are. */
function hashOf(identity: string, credential: Credential, key: Buffer): string {
  const last = lastHashed.get(credential);
  if (last?.identity === identity) return last.hash;
  const hash = createHmac("sha256", key).update(identity).digest("hex").slice(0, 24);
  lastHashed.set(credential, { identity, hash });
  return hash;
}

/**
 * Claude words a command's description anew each time, and it changes nothing that runs.
 * Codex's is part of the detail: it is the only sign that a command would leave the sandbox.
 */
function detailOf(call: Call, agent: string): Call {
  if (agent !== "claude" || call.tool !== "Bash") return call;
  const { description: _, ...rest } = call.arguments;
  return { ...call, arguments: rest };
}
