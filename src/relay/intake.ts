// The one way in, for every source.
import type { ShoninError } from "../protocol/errors.js";
import type { Source } from "../queue/ports.js";
import type { AskQueue } from "../queue/queue.js";
import { type AskDraft, type AskRecord, type Outcome, routeOf } from "../queue/record.js";
import type { AskRequest } from "../queue/request.js";
import { type Asker, draftOf, processRoute } from "./draft.js";
import type { Relay } from "./relay.js";
import type { Secrets } from "./secrets.js";

/** One source's way to the queue. It names asks by their keys, and so reaches only its own. */
export interface Channel {
  /** This ask waits. A repeat is harmless, unless `checkRepeat` throws to refuse it. */
  raise(request: AskRequest, checkRepeat?: (known: AskRecord, digest: string) => void): Promise<AskRecord>;
  /** This ask is already over. It goes to the log without ever waiting. */
  raiseClosed(request: AskRequest, outcome: (conversation: string) => Outcome): Promise<AskRecord>;
  /** What became of an ask. Only the source's first word counts. */
  settle(key: string, outcome: Outcome): Promise<void>;
  /** The source did not apply this decision, and says why. The ask waits again. */
  refuse(key: string, decisionId: string, why: ShoninError): Promise<void>;
  /** These asks wait, and any other of this channel's is gone. */
  reconcile(waitingKeys: ReadonlySet<string>): Promise<void>;
  /** Decisions can no longer be delivered. The asks stay open for a while, in case the source comes back. */
  close(): void;
}

export class Intake {
  constructor(
    private readonly queue: AskQueue,
    private readonly relay: Relay,
    private readonly secrets: Secrets,
  ) {}

  /** Decisions for this source's asks go to `back`, until the channel closes or a later one replaces it. */
  open(who: Asker, back: Source): Channel {
    const { queue, relay } = this;
    const { id } = who.source;
    // A source's main process may have asked as one of several, before it knew what it was.
    const routes = [
      ...(who.isOneOfSeveral ? [] : [id]),
      ...(who.boot === undefined ? [] : [processRoute(who)]),
    ];
    for (const route of routes) relay.attach(route, back);
    return {
      raise: (request, checkRepeat) => {
        const draft = this.draft(request, who);
        return relay.raise(draft, checkRepeat && ((known) => checkRepeat(known, draft.digest)));
      },
      raiseClosed: (request, outcome) => {
        const draft = this.draft(request, who);
        return queue.raiseClosed(draft, outcome(draft.conversation.name));
      },
      settle: async (key, outcome) => void (await queue.settle(id, key, outcome)),
      refuse: async (key, decisionId, why) => {
        const open = queue.findOpen(id, key);
        if (open) await relay.refused(open.ask.id, decisionId, why);
      },
      reconcile: async (waitingKeys) => {
        const gone = queue
          .list(id)
          .filter((each) => routes.includes(routeOf(each)) && !waitingKeys.has(each.key));
        await Promise.all(
          gone.map(({ ask, boot }) =>
            queue.abandon(ask.id, boot === who.boot ? "source_lost" : "source_restarted"),
          ),
        );
      },
      close: () => {
        for (const route of routes) relay.detach(route, back);
      },
    };
  }

  private draft(request: AskRequest, who: Asker): AskDraft {
    const { draft, secrets } = draftOf(request, who, this.secrets.key);
    this.secrets.remember(draft.conversation.id, secrets);
    return draft;
  }
}
