import type { Caller, Core, Feature } from "../../bridge/core.js";
import { readSettings } from "../../home/settings.js";
import type { Result } from "../../protocol/catalogue.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Named, Raise } from "../../protocol/sources.js";
import type { AskRecord, Outcome } from "../../queue/record.js";
import { changed } from "../../queue/transitions.js";
import { draftOf, sourceIdOf } from "./request.js";
import { endingOf, Waiters } from "./waiters.js";

const STALE = "What would run has changed since this was asked. Deny it, so that the agent asks anew.";

/** Serves every source but Hermes. A source names only its own asks, and never says who decided what. */
export function agentFeature(core: Core): Feature {
  const { queue, relay, credentials, db } = core;
  const waiters = new Waiters(core);

  async function raise(params: Raise, { credential, peer }: Caller): Promise<Result<"source.raise">> {
    if (!peer) throw new ShoninError("bad_request", "Raise an ask on /v1/socket, where its verdict is sent.");
    const draft = draftOf(params, credential, db.secret);
    const devices = credentials.devices().length;
    const result = (record: AskRecord): Result<"source.raise"> => ({
      ask: record.ask.id,
      devices,
      ending: record.ask.settledAt ? endingOf(record) : null,
    });

    const checkRepeat = ({ ask, winner }: AskRecord): void => {
      if (ask.digest !== draft.digest) {
        throw new ShoninError("bad_request", "That request id has been used for another ask.");
      }
      if (winner) throw new ShoninError("already_decided", "That request has had its verdict.");
    };

    // Checked now as well, so that a refused request does not take an open ask from its connection.
    const open = queue.findOpen(draft.source.id, draft.key);
    if (open) checkRepeat(open);
    if (params.needsDevice && devices === 0 && !queue.find(draft.source.id, draft.key)) {
      const state = params.canHandBack ? "handed_back" : "blocked";
      return result(await queue.raiseClosed(draft, { state, cause: "nobody_to_ask" }));
    }

    waiters.add(draft.source.id, draft.key, peer);
    try {
      // A source that raises an ask again has not had the verdict that was on its way.
      const lost = open?.decisions.at(-1);
      if (open && lost) core.background(queue.doubt(open.ask.id, lost.id));
      const record = await relay.raise(draft, checkRepeat);
      if (record.ask.settledAt) waiters.remove(draft.source.id, draft.key);
      return result(record);
    } catch (error) {
      waiters.remove(draft.source.id, draft.key);
      throw error;
    }
  }

  function own({ agent, request }: Named, { credential }: Caller): AskRecord {
    const record = queue.find(sourceIdOf(credential.id, agent), request);
    if (!record) throw new ShoninError("not_found", "This source has raised no such request.");
    return record;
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
        const { ask } = own(receipt, caller);
        await relay.refused(ask.id, receipt.decision, new ShoninError("stale_decision", STALE));
        return {};
      },
      "source.withdraw": async (named, caller) => {
        // The raise may be just ahead of this, and not yet committed.
        await queue.idle();
        return settle(own(named, caller), { state: "cancelled", cause: "stopped" });
      },
      "source.ran": async (named, caller) => {
        const record = own(named, caller);
        const choice = record.ask.kind === "question" ? "answer" : "once";
        await settle(record, { choice, where: `the prompt of ${record.ask.source.name}` });
        const { ask } = own(named, caller);
        if (ask.state === "denied" && !ask.ranAnyway) {
          await queue.amend(ask.id, (denied) => changed(denied, { ranAnyway: true }));
        }
        return {};
      },
    },
    isBusy: () => {
      try {
        return Boolean(readSettings(core.home).agents?.length);
      } catch {
        // Somebody is editing the file.
        return true;
      }
    },
    stop: () => waiters.stop(),
  };
}
