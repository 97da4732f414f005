// Turns a source's request into an ask.
import { createHmac } from "node:crypto";
import { fingerprintOf, prepareCall, prepareQuestion, presentText } from "../consent/index.js";
import type { Credential } from "../devices/credentials.js";
import { heldReach, narrowReach } from "../grants/reach.js";
import type { Ask, Choice } from "../protocol/ask.js";
import type { Call } from "../protocol/call.js";
import type { Raise } from "../protocol/sources.js";
import type { AskDraft } from "../queue/record.js";
import { titleOf } from "./names.js";

const PREFIX = "agent:";

/** The same for every process that asks with this credential under this name. */
export function sourceIdOf(credentialId: string, agent: string): string {
  return `${PREFIX}${credentialId}:${agent}`;
}

export function isAgentAsk({ source }: Ask): boolean {
  return source.id.startsWith(PREFIX);
}

export function draftOf(raise: Raise, credential: Credential, key: Buffer): AskDraft {
  const { agent, subject, session } = raise;
  const source = {
    id: sourceIdOf(credential.id, agent),
    agent,
    name: `${titleOf(agent)} on ${credential.name}`,
  };
  const task = raise.conversation?.replace(/\s+/g, " ").trim() || titleOf(agent);
  const asker = { agent: source.name, conversation: task };
  const { secrets, ...prepared } =
    "call" in subject ? prepareCall(subject.call, asker, key) : prepareQuestion(subject.question, asker, key);
  // Hashed, since a source may put anything in these, and ids are stored and shown as they are.
  const hash = createHmac("sha256", key).update(JSON.stringify([source.id, session, session ? null : task]));
  const conversationId = `${agent}:${hash.digest("hex").slice(0, 24)}`;
  const common = {
    ...prepared,
    key: raise.request,
    source,
    conversation: { id: conversationId, name: presentText(task, key, secrets) },
    via: [raise.via ?? "sdk", ...(raise.fromSupervisor ? ["supervisor"] : [])],
    expiresAt: new Date(Date.now() + raise.waitMs).toISOString(),
    canHandBack: raise.canHandBack ?? false,
    confirmation: "delivered" as const,
  };
  if ("question" in subject) {
    const choices: Choice[] = ["answer", "deny"];
    return { ...common, kind: "question", choices, offered: choices };
  }

  const { call } = subject;
  const choices: Choice[] = session ? ["once", "session", "deny"] : ["once", "deny"];
  if (!session || call.touchesShonin || call.smartDenied || prepared.card.denyOnly) {
    return { ...common, kind: "approval", choices, offered: ["once", "deny"] };
  }
  const fingerprint = fingerprintOf(detailOf(call, agent), key);
  return {
    ...common,
    kind: "approval",
    choices,
    offered: choices,
    reach: { session: heldReach.session, ...narrowReach(true) },
    terms: { fingerprint, session: conversationId, holdsSession: true },
  };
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
