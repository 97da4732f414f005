// The relay's asks in the bridge. Each has a connection of its own, so a bridge that was down for one does not fail the next.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { ShoninSource } from "../../client/source.js";
import type { CallResult } from "../../protocol/ask.js";
import { type BridgeFlags, OUTAGE_MS, OUTPUT_LENGTH, openSource } from "../access.js";
import { workplaceOf } from "../desk/repo.js";
import { watchRepo } from "../desk/vigil.js";
import type { Step } from "./exchange.js";
import type { Answer } from "./messages.js";
import { reportFor } from "./report.js";

/** How long a card is kept back for the rest of its arguments. Any that come later replace the card. */
const GROWTH_MS = 1000;
const MOST_AWAITING_RESULTS = 500;

interface CardFlags extends BridgeFlags {
  wait: number;
  sessions: boolean;
}

interface CardListener {
  decided(card: number, answer: Answer): void;
  /** The editor's prompt is now the only one. */
  failed(error: unknown): void;
}

type Raise = Extract<Step, { type: "raise" }>;

export class Cards {
  private readonly cards = new Map<number, Card>();
  private readonly busy = new Set<Promise<unknown>>();
  private isClosed = false;

  constructor(
    private readonly flags: CardFlags,
    private readonly listener: CardListener,
  ) {}

  raise(step: Raise, agent: string): void {
    if (this.isClosed) return;
    const card = new Card(step, agent, this.flags, this.listener);
    this.cards.set(step.card, card);
    this.track(card.over);
    const spare = this.cards.size > MOST_AWAITING_RESULTS && [...this.cards].find(([, each]) => each.isOver);
    if (spare) this.cards.delete(spare[0]);
  }

  /** The request has been answered in the editor, or is no longer asked. */
  close(card: number, answer: Answer): void {
    if (answer === "cancel") this.cards.get(card)?.withdraw();
    else this.cards.get(card)?.answeredInEditor(answer);
  }

  finished(number: number, result: CallResult): void {
    const card = this.cards.get(number);
    this.cards.delete(number);
    if (card && this.flags.sessions) this.track(card.finished(result));
  }

  /** Withdraws every card that waits, and raises no more. It resolves once the bridge has all its receipts. */
  async withdrawAll(): Promise<void> {
    this.isClosed = true;
    for (const card of this.cards.values()) card.withdraw();
    await Promise.all(this.busy);
  }

  private track(work: Promise<unknown>): void {
    this.busy.add(work);
    void work.then(() => this.busy.delete(work));
  }
}

class Card {
  /** It resolves when the ask is over, and never rejects. */
  readonly over: Promise<void>;
  isOver = false;
  private readonly id = randomUUID();
  private readonly withdrawal = new AbortController();
  /** Set once the bridge has the ask. */
  private source: ShoninSource | undefined;
  private editorsAnswer: Answer | undefined;

  constructor(step: Raise, agent: string, flags: CardFlags, listener: CardListener) {
    this.over = this.ask(step, agent, flags, listener)
      .catch((error) => void (this.withdrawal.signal.aborted || listener.failed(error)))
      .finally(() => {
        this.isOver = true;
      });
  }

  withdraw(): void {
    if (!this.editorsAnswer) this.withdrawal.abort();
  }

  answeredInEditor(answer: Answer): void {
    this.editorsAnswer = answer;
    if (!this.isOver) this.tellEditorsAnswer();
  }

  async finished(result: CallResult): Promise<void> {
    await this.over;
    this.source?.finished(this.id, { ...result, output: result.output?.slice(-OUTPUT_LENGTH) });
    await this.source?.close();
  }

  private tellEditorsAnswer(): void {
    if (this.editorsAnswer === "allow") this.source?.ran(this.id);
    if (this.editorsAnswer === "deny") this.source?.denied(this.id);
  }

  private async ask(step: Raise, agent: string, flags: CardFlags, listener: CardListener): Promise<void> {
    const { id } = this;
    const { signal } = this.withdrawal;
    const { session, use, mayGrow } = step;
    const [source, workplace] = await Promise.all([
      openSource(agent, { ...flags, outageMs: OUTAGE_MS }),
      use.folder ? workplaceOf(use.folder) : undefined,
      mayGrow && sleep(GROWTH_MS, undefined, { signal }),
    ]);
    const { name = "", repo, branch } = workplace ?? {};
    const endWatch =
      use.folder && workplace && watchRepo(use.folder, workplace, () => source.caution(id, "repo_moved"));
    const onRaised = (): void => {
      this.source = source;
      this.tellEditorsAnswer();
    };
    try {
      const { state, ask } = await source.ask({
        ...reportFor(step, agent, flags),
        id,
        session,
        conversation: flags.sessions ? name : `${name} (${session.slice(-6)})`,
        partOf: flags.sessions ? { session, repo, branch } : undefined,
        tellsResult: flags.sessions,
        via: "acp",
        canHandBack: true,
        needsDevice: true,
        waitMs: flags.wait * 1000,
        signal,
        onRaised,
      });
      if (state === "allowed") listener.decided(step.card, "allow");
      if (state === "denied") listener.decided(step.card, "deny");
      // A rule's verdict can come before the word that the ask was raised.
      if (ask && !this.source) onRaised();
    } finally {
      if (endWatch) endWatch();
      await source.close();
    }
  }
}
