import type { Logger } from "pino";
import type { Ask, Decider } from "../../protocol/ask.js";
import type { Result } from "../../protocol/catalogue.js";
import { ShoninError } from "../../protocol/errors.js";
import type { SupervisorAnswer } from "../../protocol/supervisor.js";
import type { Ruling } from "../../queue/ports.js";
import type { AskQueue } from "../../queue/queue.js";
import type { Relay } from "../../relay/relay.js";
import type { Secrets } from "../../relay/secrets.js";
import type { Background } from "../../server/feature.js";
import type { Hub, Peer } from "../../server/hub.js";
import { ASKS_PER_CONVERSATION, excerptOf, holdingMs, isOptedIn } from "./terms.js";

export interface ReviewerNeeds {
  queue: AskQueue;
  relay: Relay;
  secrets: Secrets;
  hub: Hub;
  logger: Logger;
  background: Background;
}

interface Held {
  ask: Ask;
  cut: boolean;
  shown: boolean;
  silence: ReturnType<typeof setTimeout>;
}

/** The asks that are with one supervisor. Each leaves by being closed, or by passing to the owner. */
export class Reviewer {
  private readonly held = new Map<string, Held>();

  constructor(
    private readonly needs: ReviewerNeeds,
    private readonly peer: Peer,
    private readonly terms: { sources: string[]; waitSeconds: number },
  ) {}

  wants(ask: Ask): boolean {
    return isOptedIn(ask, this.terms.sources);
  }

  /** Holds the ask, unless it is short of time or its conversation has its share here already. */
  consider(ask: Ask): Ruling | null {
    const ms = holdingMs(ask, this.terms.waitSeconds * 1000, Date.now());
    const siblings = this.needs.queue
      .list(ask.source.id)
      .filter(
        (other) => other.ask.holder === "supervisor" && other.ask.conversation.id === ask.conversation.id,
      );
    if (ms === null || siblings.length >= ASKS_PER_CONVERSATION) return null;
    return { does: "hold", by: this.decider, take: (record) => this.take(record.ask, ms) };
  }

  private get decider(): Decider {
    const { id, name } = this.peer.credential;
    return { kind: "supervisor", id, name };
  }

  private take(ask: Ask, ms: number): void {
    const { id } = ask;
    const { text, cut } = excerptOf(ask.shown);
    const silence = setTimeout(() => this.needs.background(this.pass(id, "It was silent.")), ms);
    this.held.set(id, { ask, cut, shown: false, silence });
    const passesAt = new Date(Date.now() + ms).toISOString();
    this.needs.hub.tell(this.peer, "review", { id, text, cut, passesAt });
  }

  markShown(id: string): void {
    this.require(id).shown = true;
  }

  async answer({ id, decision, reason }: SupervisorAnswer): Promise<Result<"supervisor.answer">> {
    const { ask, cut, shown } = this.require(id);
    const { secrets, relay } = this.needs;
    const shownText = secrets.present(ask.conversation.id, reason);
    if (decision === "owner") {
      await this.pass(id, shownText);
      return { outcome: "owner", message: "Left to the owner." };
    }
    if (decision === "allow" && (cut || !shown)) {
      await this.pass(id, "It allowed a call that it had not seen whole.");
      return {
        outcome: "owner",
        message: "You were not shown all of this call, so it is left to the owner.",
      };
    }
    try {
      await relay.decide({
        askId: id,
        choice: decision === "allow" ? "once" : "deny",
        digest: ask.digest,
        grant: null,
        text: decision === "deny" ? reason : null,
        shownText,
        by: this.decider,
        proof: null,
      });
    } catch (error) {
      await this.pass(id, "Its answer did not take effect.");
      // The ask in a refusal's details is more than a supervisor may read.
      throw error instanceof ShoninError ? new ShoninError(error.code, error.message) : error;
    }
    return decision === "allow"
      ? { outcome: "allowed", message: "Allowed, once." }
      : { outcome: "denied", message: "Denied." };
  }

  /** Whether the ask was here. */
  drop(id: string): boolean {
    clearTimeout(this.held.get(id)?.silence);
    if (!this.held.delete(id)) return false;
    this.needs.hub.tell(this.peer, "review_ended", { id });
    return true;
  }

  async clear(): Promise<void> {
    await Promise.all([...this.held.keys()].map((id) => this.pass(id, "It left, or the bridge was paused.")));
  }

  private async pass(id: string, why: string): Promise<void> {
    if (!this.drop(id)) return;
    this.needs.logger.info({ ask: id, supervisor: this.peer.credential.id, why }, "ask passed to the owner");
    await this.needs.queue.annotate(id, { holder: "owner" });
  }

  private require(id: string): Held {
    const held = this.held.get(id);
    if (held) return held;
    throw new ShoninError(
      "not_found",
      "No request with that id is with you. It may have been answered, or have passed to the owner.",
    );
  }
}
