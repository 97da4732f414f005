import type { Ask, Decision, ShoninClient } from "../../client/index.js";
import { messageOf } from "../../protocol/errors.js";
import { describeAsk, inLanguage, outcomeOf } from "../describe.js";
import { paint } from "../output.js";
import type { Follower } from "./follow.js";
import { OwnedLine } from "./line.js";
import { fold, keysFor, replyTo } from "./reply.js";

const isAnswerable = (ask: Ask): boolean => ask.offered.length > 0 || ask.canHandBack;

/** Shows one ask at a time, oldest first, and sends what the person types at it. */
export class AskConsole implements Follower {
  private readonly line: OwnedLine;
  /** The ask whose card was printed last. It stays until it closes or is skipped. */
  private current: Ask | undefined;
  private stage: "choosing" | "confirming" | "sending" = "choosing";
  /** Ids, in the order that they will come round again. */
  private skipped: string[] = [];
  private saidEmpty = false;
  private closed = false;

  constructor(
    private readonly client: ShoninClient,
    private readonly view: { strict?: boolean },
  ) {
    this.line = new OwnedLine({ entered: (text) => this.enter(text), quit: () => client.close() });
    client.on("change", () => this.refresh());
  }

  arrived(ask: Ask): void {
    if (isAnswerable(ask)) return;
    // One line only: the last card on the screen is always the one that the prompt answers.
    this.notice(`${ask.id}  waits in ${ask.conversation.name}, and can only be answered there`);
  }

  ended(ask: Ask): void {
    this.skipped = this.skipped.filter((id) => id !== ask.id);
    this.notice(`${ask.id}  ${outcomeOf(ask)}`);
  }

  notice(text: string): void {
    if (!this.closed) this.line.say(text);
  }

  close(): void {
    this.closed = true;
    this.line.close();
  }

  private waiting(): Ask[] {
    return this.client.asks
      .filter((ask) => ask.state === "waiting" && isAnswerable(ask))
      .sort((a, b) => this.skipped.indexOf(a.id) - this.skipped.indexOf(b.id));
  }

  private refresh(): void {
    if (this.closed) return;
    if (this.client.connection !== "online" || this.stage === "sending") return void this.line.offer(null);
    const waiting = this.waiting();
    const ask = waiting.find(({ id }) => id === this.current?.id) ?? waiting[0];
    if (ask?.id !== this.current?.id) {
      this.stage = "choosing";
      if (ask) this.show(ask);
    }
    this.current = ask;
    const isEmpty = this.client.asks.length === 0;
    if (isEmpty && !this.saidEmpty) this.notice(paint("dim", "Nothing is waiting."));
    this.saidEmpty = isEmpty;
    const subject = `${ask?.id} ${this.stage}`;
    this.line.offer(ask ? { subject, label: this.labelOf(ask, waiting.length - 1) } : null);
  }

  private labelOf({ id, holder }: Ask, more: number): string {
    if (this.stage === "confirming") return `${paint("yellow", id)} confirm> `;
    const facts = [holder === "supervisor" && "with the supervisor", more > 0 && `${more} more`].filter(
      Boolean,
    );
    return `${paint("yellow", id)}${facts.length > 0 ? ` (${facts.join(", ")})` : ""}> `;
  }

  private show(ask: Ask): void {
    const options = ask.card.options.map((option, index) => `  ${index + 1}. ${option}\n`).join("");
    // Narrow grants and rules have no word here, and one that seemed to would be sent as a denial.
    const { conversation: _, time: __, ...reach } = ask.reach;
    this.notice(
      `\n${describeAsk({ ...ask, reach, suggestedRules: [] }, this.view)}\n${options}${paint("dim", keysFor(ask))}`,
    );
  }

  private enter(text: string): void {
    const ask = this.current;
    if (!ask || !text.trim()) return;
    if (this.stage === "confirming") this.confirm(ask, text);
    else this.choose(ask, text);
    this.refresh();
  }

  private choose(ask: Ask, text: string): void {
    const reply = replyTo(ask, text);
    if ("hint" in reply) this.notice(reply.hint);
    else if ("command" in reply) this[reply.command](ask);
    else if (reply.decide.choice !== "always") void this.send(ask, reply.decide);
    else {
      this.stage = "confirming";
      const reach = ask.reach.always ? inLanguage(ask.reach.always) : "such calls from now on";
      this.notice(`This allows ${reach}.\nType "always" again to confirm. Any other text goes back.`);
    }
  }

  private confirm(ask: Ask, text: string): void {
    this.stage = "choosing";
    if (fold(text) === "always") void this.send(ask, { choice: "always" });
    else this.notice("Nothing was sent.");
  }

  private skip({ id }: Ask): void {
    if (this.waiting().length === 1) return void this.notice("Nothing else is waiting.");
    this.skipped = [...this.skipped.filter((other) => other !== id), id];
    this.current = undefined;
  }

  /** The outcome is printed when the ask closes, whoever closed it. */
  private async send(ask: Ask, decision: Decision): Promise<void> {
    this.stage = "sending";
    await this.client.decide(ask, decision).catch((error) => this.notice(paint("red", messageOf(error))));
    this.stage = "choosing";
    this.refresh();
  }
}
