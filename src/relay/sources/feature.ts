import type { Result } from "../../protocol/catalogue.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Named, Raise } from "../../protocol/sources.js";
import { NEEDS_PERSON } from "../../queue/queue.js";
import type { AskRecord, Outcome } from "../../queue/record.js";
import { changed } from "../../queue/transitions.js";
import type { CredentialRegistry } from "../../server/credential.js";
import type { Caller, Feature } from "../../server/feature.js";
import type { Peer } from "../../server/hub.js";
import type { Asker } from "../draft.js";
import type { Ready } from "../intake.js";
import { askerOf, type KnownAgent, requestOf, sourceIdOf } from "./request.js";
import { STOPPED, type TurnNeeds, Turns } from "./turns.js";
import { endingOf, type WaiterNeeds, Waiters } from "./waiters.js";

interface SourceNeeds extends WaiterNeeds, Omit<TurnNeeds, "hub"> {
  credentials: Pick<CredentialRegistry, "devices">;
  agents: readonly KnownAgent[];
}

const STALE = "What would run has changed since this was asked. Deny it, so that the agent asks anew.";

/** Serves every source but Hermes. A source names only its own asks, and never says who decided what. */
export function sourceFeature(needs: SourceNeeds): Feature {
  const { queue, intake, credentials, secrets, agents, sessions } = needs;
  const waiters = new Waiters(needs);
  const turns = new Turns(needs);
  let isServing = true;
  const agentNamed = (id: string): KnownAgent => agents.find((each) => each.id === id) ?? { id, title: id };

  async function raise(params: Raise, { credential, peer }: Caller): Promise<Result<"source.raise">> {
    if (!peer) throw new ShoninError("bad_request", "Raise an ask on /v1/socket, where its verdict is sent.");
    const agent = agentNamed(params.agent);
    const who = askerOf(agent, credential);
    const request = { ...requestOf(params, agent, who, secrets.key), session: turns.labelFor(params, who) };
    return intake.whenReady(request, who, (ready) => enter(ready, params, who, peer));
  }

  /** The peer waits only from here on, so that no verdict reaches it before its call is known to be the ask's. */
  async function enter(ready: Ready, params: Raise, who: Asker, peer: Peer): Promise<Result<"source.raise">> {
    const { draft } = ready;
    const devices = credentials.devices().length;
    const isNew = !queue.find(who.source.id, draft.key);
    const isStopped = isNew && draft.session !== undefined && turns.isStopping(draft.session.id);
    const unasked: Outcome | false = isStopped
      ? STOPPED
      : isNew &&
        params.needsDevice === true &&
        devices === 0 && { state: params.canHandBack ? "handed_back" : "blocked", cause: "nobody_to_ask" };
    if (unasked && params.onlyAtOnce) throw new ShoninError("not_possible", NEEDS_PERSON);
    const record = await waiters.wait(who, draft.key, peer, () =>
      unasked ? ready.raiseClosed(() => unasked) : ready.raise(checkRepeat),
    );
    if (isStopped) turns.stoppedAt(record.ask);
    if (record.tellsResult && !draft.session) needs.background(giveUpWhenGone(record.ask.id, peer));
    return { ask: record.ask.id, devices, ending: record.ask.settledAt ? endingOf(record) : null };
  }

  /** A program that has no session has nothing else whose end would say that its call is over. */
  async function giveUpWhenGone(id: string, peer: Peer): Promise<void> {
    await peer.closed;
    const record = isServing ? queue.get(id) : undefined;
    if (record?.ask.running) sessions.setResult(record, { failed: null });
  }

  function own({ agent, request }: Named, { credential }: Caller): AskRecord {
    const record = queue.find(sourceIdOf(credential.id, agent), request);
    if (!record) throw new ShoninError("not_found", "This source has raised no such request.");
    return record;
  }

  /** A source's word on a request may be just behind its raise, whose card is still being made or committed. */
  async function arrivalOf({ agent, request }: Named, { credential }: Caller): Promise<void> {
    await intake.arrivalOf(sourceIdOf(credential.id, agent), request);
    await queue.idle();
  }

  async function settle({ ask, key }: AskRecord, outcome: Outcome): Promise<Record<string, never>> {
    await queue.settle(ask.source.id, key, outcome);
    return {};
  }

  return {
    handlers: {
      "source.raise": raise,
      "source.confirm": (receipt, caller) => {
        const record = own(receipt, caller);
        const { decision } = receipt;
        const choice = record.decisions.find(({ id }) => id === decision)?.choice;
        if (!choice || choice === "retry") throw new ShoninError("not_found", "There is no such verdict.");
        return choice === "hand_back"
          ? settle(record, { state: "handed_back", cause: "handed_back", decision })
          : settle(record, { choice, decision });
      },
      "source.refuse": async (receipt, caller) => {
        const { ask, key } = own(receipt, caller);
        const why = new ShoninError("stale_decision", STALE);
        await waiters.channelOf(ask.source.id)?.refuse(key, receipt.decision, why);
        return {};
      },
      "source.withdraw": async (named, caller) => {
        await arrivalOf(named, caller);
        return settle(
          own(named, caller),
          named.handedBack ? { state: "handed_back", cause: "handed_back" } : STOPPED,
        );
      },
      "source.ran": async (named, caller) => {
        await arrivalOf(named, caller);
        const record = own(named, caller);
        const choice = record.ask.kind === "question" ? "answer" : "once";
        await settle(record, { choice, where: `the prompt of ${record.ask.source.name}` });
        const { ask } = own(named, caller);
        if (ask.state === "denied" && !ask.ranAnyway) {
          await queue.amend(ask.id, (denied) => changed(denied, { ranAnyway: true }));
        }
        return {};
      },
      "source.denied": async ({ together, ...named }, caller) => {
        await arrivalOf(named, caller);
        const record = own(named, caller);
        const { name } = record.ask.source;
        const where = together ? `${name}, along with another ask` : `the prompt of ${name}`;
        return settle(record, { choice: "deny", where });
      },
      "source.caution": async ({ agent, request, caution }, caller) => {
        await arrivalOf({ agent, request }, caller);
        await queue.caution(sourceIdOf(caller.credential.id, agent), request, caution);
        return {};
      },
      "source.result": async ({ agent, request, ...result }, caller) => {
        await arrivalOf({ agent, request }, caller);
        sessions.setResult(own({ agent, request }, caller), result);
        return {};
      },
      "source.turn": async (news, { credential }) => ({
        isUnattended: await turns.take(news, askerOf(agentNamed(news.agent), credential)),
      }),
      "source.attend": (attendance, { credential, peer }) => {
        if (!peer) throw new ShoninError("bad_request", "Attend on /v1/socket, where the orders are sent.");
        return {
          accepted: turns.attend(attendance, askerOf(agentNamed(attendance.agent), credential), peer),
        };
      },
      "source.carriedOut": ({ id, error }, { peer }) => {
        turns.attendants.carriedOut(id, error, peer);
        return {};
      },
    },
    isBusy: () => intake.isBusy,
    stop() {
      isServing = false;
      waiters.stop();
    },
  };
}

function checkRepeat({ ask, winner }: AskRecord, digest: string): void {
  if (ask.digest !== digest)
    throw new ShoninError("bad_request", "That request id has been used for another ask.");
  if (winner) throw new ShoninError("already_decided", "That request has had its verdict.");
}
