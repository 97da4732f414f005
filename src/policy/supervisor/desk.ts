import type { Core } from "../../bridge/core.js";
import { presentText } from "../../consent/index.js";
import type { Ask } from "../../protocol/ask.js";
import type { Result } from "../../protocol/catalogue.js";
import { ShoninError } from "../../protocol/errors.js";
import type { SupervisorAnswer } from "../../protocol/supervisor.js";
import type { Peer } from "../../server/hub.js";
import { ASKS_PER_CONVERSATION, excerptOf, holdingMs, isOptedIn } from "./rules.js";

interface Held {
  ask: Ask;
  cut: boolean;
  shown: boolean;
  silence: ReturnType<typeof setTimeout>;
}

/** The asks that are with one supervisor. Each leaves by being closed, or by passing to the owner. */
export class Desk {
  private readonly held = new Map<string, Held>();

  constructor(
    private readonly core: Core,
    private readonly peer: Peer,
    private readonly terms: { sources: string[]; waitSeconds: number },
  ) {}

  wants(ask: Ask): boolean {
    return isOptedIn(ask, this.terms.sources);
  }

  /** Takes the ask, unless it is short of time or its conversation has its share here already. */
  offer(ask: Ask): void {
    const ms = holdingMs(ask, this.terms.waitSeconds * 1000, Date.now());
    const siblings = [...this.held.values()].filter(
      (held) => held.ask.conversation.id === ask.conversation.id,
    );
    if (ms === null || siblings.length >= ASKS_PER_CONVERSATION) return;
    const { id } = ask;
    const { text, cut } = excerptOf(ask.shown);
    const silence = setTimeout(() => this.core.background(this.pass(id, "It was silent.")), ms);
    this.held.set(id, { ask, cut, shown: false, silence });
    this.core.background(this.core.queue.annotate(id, { holder: "supervisor" }));
    const passesAt = new Date(Date.now() + ms).toISOString();
    this.core.hub.tell(this.peer, "review", { id, text, cut, passesAt });
  }

  markShown(id: string): void {
    this.require(id).shown = true;
  }

  async answer({ id, decision, reason }: SupervisorAnswer): Promise<Result<"supervisor.answer">> {
    const { ask, cut, shown } = this.require(id);
    const { db, activity, relay } = this.core;
    const shownText = presentText(reason, db.secret, activity.secretsOf(ask.conversation.id));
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
    const { credential } = this.peer;
    try {
      await relay.decide({
        askId: id,
        choice: decision === "allow" ? "once" : "deny",
        digest: ask.digest,
        grant: null,
        text: decision === "deny" ? reason : null,
        shownText,
        by: { kind: "supervisor", id: credential.id, name: credential.name },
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
    this.core.hub.tell(this.peer, "review_ended", { id });
    return true;
  }

  async clear(): Promise<void> {
    await Promise.all([...this.held.keys()].map((id) => this.pass(id, "It left.")));
  }

  private async pass(id: string, why: string): Promise<void> {
    if (!this.drop(id)) return;
    this.core.logger.info({ ask: id, supervisor: this.peer.credential.id, why }, "ask passed to the owner");
    await this.core.queue.annotate(id, { holder: "owner" });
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
