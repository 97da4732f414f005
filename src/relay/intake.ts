// The one way in, for every source.

import { unresolvedIn } from "../consent/facts/facts.js";
import type { PathQuery } from "../consent/facts/model.js";
import type { Call } from "../protocol/call.js";
import { ShoninError } from "../protocol/errors.js";
import type { Source } from "../queue/ports.js";
import type { AskQueue } from "../queue/queue.js";
import { type AskDraft, type AskRecord, type Outcome, routeOf } from "../queue/record.js";
import type { AskRequest } from "../queue/request.js";
import { sizeOf } from "./card-jobs.js";
import type { CardThreads } from "./card-threads.js";
import { type Asker, type Drafted, draftOf, insightOf, processRoute } from "./draft.js";
import { Lanes } from "./lanes.js";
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

/** A smaller request's card takes a few milliseconds, and at worst about as long as a thread takes to start. */
const LARGE = 64 * 1024;

/** A request whose card is ready, and its two ways into the queue. They are as those of a `Channel`. */
export interface Ready {
  draft: AskDraft;
  raise(checkRepeat?: (known: AskRecord, digest: string) => void): Promise<AskRecord>;
  raiseClosed(outcome: (conversation: string) => Outcome): Promise<AskRecord>;
}

export class Intake {
  private readonly lanes = new Lanes();

  /** Without `threads`, every card is made on this one. */
  constructor(
    private readonly queue: AskQueue,
    private readonly relay: Relay,
    private readonly secrets: Secrets,
    private readonly threads?: Pick<CardThreads, "run">,
  ) {}

  /** Whether a request is on its way to the queue. */
  get isBusy(): boolean {
    return !this.lanes.isEmpty;
  }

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
      raise: (request, checkRepeat) => this.whenReady(request, who, (ready) => ready.raise(checkRepeat)),
      raiseClosed: (request, outcome) => this.whenReady(request, who, (ready) => ready.raiseClosed(outcome)),
      settle: async (key, outcome) => {
        const arrival = this.arrivalOf(id, key);
        if (arrival) await arrival;
        await queue.settle(id, key, outcome);
      },
      refuse: async (key, decisionId, why) => {
        const open = queue.findOpen(id, key);
        if (open) await relay.refused(open.ask.id, decisionId, why);
      },
      reconcile: async (waitingKeys) => {
        const earlier = this.lanes.endOf(id);
        if (earlier) await earlier;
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

  /**
   * Makes the request's card, and has `enter` put it in the queue. A large card is made on another thread, and its
   * source's later requests wait for it. Time has then passed, so `enter` must look at the queue anew.
   */
  async whenReady<T>(request: AskRequest, who: Asker, enter: (ready: Ready) => Promise<T>): Promise<T> {
    const { lanes, secrets, queue, relay } = this;
    const { id } = who.source;
    const { key } = secrets;
    const size = sizeOf(request.subject);
    const threads = size > LARGE ? this.threads : undefined;
    const land = ({ draft, ...made }: Drafted): Promise<T> => {
      secrets.remember(draft.conversation.id, made.secrets);
      const informed = { ...draft, insight: insightOf(made, key) };
      return enter({
        draft,
        raise: (checkRepeat) =>
          relay.raise(informed, checkRepeat && ((known) => checkRepeat(known, draft.digest))),
        raiseClosed: (outcome) => queue.raiseClosed(draft, outcome(draft.conversation.name)),
      });
    };
    if (!threads && !lanes.endOf(id)) return land(draftOf(request, who, key));
    if (request.onlyAtOnce) throw new ShoninError("not_possible", "This cannot be answered at once.");
    return lanes.add(id, who.credential ?? id, size, async () =>
      land(threads ? await threads.run({ request, who, key }) : draftOf(request, who, key)),
    );
  }

  /** What to wait for before acting on an ask that may still be on its way. Undefined if it cannot be. */
  arrivalOf(sourceId: string, key: string): Promise<void> | undefined {
    const end = this.lanes.endOf(sourceId);
    return end && !this.queue.find(sourceId, key) ? end : undefined;
  }

  /** The paths in a call whose links its source's host has yet to resolve. */
  async unresolvedIn(call: Call): Promise<PathQuery[]> {
    return this.threads && sizeOf(call.arguments) > LARGE ? this.threads.run({ call }) : unresolvedIn(call);
  }
}
