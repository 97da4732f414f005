import assert from "node:assert/strict";
import { press, type } from "../../src/outlets/chats/answers.js";
import { ChatFailure, type Drawing, type Service } from "../../src/outlets/chats/service.js";
import { ALLOW } from "../../src/outlets/chats/words.js";
import type { Outlet } from "../../src/outlets/outlet.js";
import type { Bridge } from "./bridge.js";
import { type Chance, callOf } from "./calls.js";

/** What the outlets may know of the world. */
interface View {
  askOf(id: string): any;
  /** Keeps what `check` throws, since the bridge would take that for a failure of the service. */
  verify(check: () => void): void;
  isDiskFull(): boolean;
}

interface Message {
  subject: string;
  drawing: Drawing;
  /** The bridge has been told its id, and could store that. */
  isKnown: boolean;
}

const MOODS = ["well", "well", "slow", "down", "busy", "loses replies"] as const;
/** The most cards that one repeated call gets at a time. */
const MOST_ALIKE = 3;

const needsDevice = (ask) => callOf(ask).isGrave || ask.card.warnings.includes("smart_denied");

/** A chat app, and a person in it who presses any button that they have ever seen. */
export class ModelChat implements Service {
  readonly mostButtons = 3;
  private mood: (typeof MOODS)[number] = "well";
  private readonly messages: Message[] = [];
  private readonly buttons: { message: number; drawing: Drawing; token: string; choice: string }[] = [];
  /** For each ask and choice, the tokens that were pressed under a true card. */
  private readonly pressed = new Map<string, Set<string>>();
  private delayed: (() => void)[] = [];

  constructor(
    private readonly view: View,
    private readonly chance: Chance,
  ) {}

  fits() {
    return true;
  }

  async post(drawing: Drawing, { subject }) {
    const message = { subject, drawing, isKnown: false };
    let id = -1;
    await this.serve(() => {
      id = this.messages.push(message) - 1;
      this.draw(id, drawing);
    });
    message.isKnown = !this.view.isDiskFull();
    return String(id);
  }

  edit(id: string, drawing: Drawing) {
    return this.serve(() => this.draw(Number(id), drawing));
  }

  remind() {
    return this.serve(() => {});
  }

  changeMood(mood = this.chance.pick([...MOODS])) {
    this.mood = mood;
    for (const reply of this.delayed.splice(0)) reply();
  }

  bridgeDied() {
    this.delayed = [];
  }

  async press({ needs, board }: Bridge) {
    const button = this.chance.pick(this.chance.random() < 0.6 ? this.buttons.slice(-4) : this.buttons);
    if (!button) return;
    const { message, drawing, token, choice } = button;
    const isForged = this.chance.random() < 0.15;
    const key = `${this.messages[message].subject} ${choice}`;
    if (!isForged || choice === "deny")
      this.pressed.set(key, (this.pressed.get(key) ?? new Set()).add(token));
    const shows = ({ title, body }) => !isForged && title === drawing.title && body === drawing.body;
    await press(needs, board, token, { message: String(message), shows });
  }

  async type({ needs, board }: Bridge) {
    await type(needs, board, "Allow", String(Math.floor(this.chance.random() * this.messages.length)));
  }

  /** For a decision of this chat's that has just been committed. */
  checkDecision({ ask, decisions }, { choice }) {
    assert(choice === "deny" || !needsDevice(ask), "a chat allowed what only a device may");
    const alike = decisions.filter((each) => each.by.kind === "chat" && each.choice === choice);
    const presses = this.pressed.get(`${ask.id} ${choice}`)?.size ?? 0;
    assert(presses > 0, "a chat decided what no button under a true card said");
    assert(alike.length <= presses, "a button worked twice");
  }

  checkAtRest(waiting: any[]) {
    const cards = this.messages.filter(({ isKnown, drawing }) => isKnown && drawing.rows.length > 0);
    for (const { subject } of cards)
      assert.equal(this.view.askOf(subject).state, "waiting", "a closed ask's card keeps its buttons");
    for (const { digest } of waiting) {
      const alike = waiting.filter((ask) => ask.digest === digest);
      const shown = alike.filter(({ id }) => cards.some(({ subject }) => subject === id));
      assert(shown.length >= Math.min(alike.length, MOST_ALIKE), "an ask that waits has no card");
    }
  }

  private async serve(take: () => void) {
    if (this.mood === "down") throw new ChatFailure("down", 502);
    if (this.mood === "busy") throw new ChatFailure("busy", 429, 2000);
    take();
    if (this.mood === "loses replies") throw new ChatFailure("no reply");
    if (this.mood === "slow") await new Promise<void>((reply) => this.delayed.push(reply));
  }

  private draw(message: number, drawing: Drawing) {
    this.messages[message].drawing = drawing;
    const ask = this.view.askOf(this.messages[message].subject);
    const keys = drawing.rows.flat();
    this.view.verify(() => {
      assert(!/^\W*Allowed/.test(drawing.title) || ask.state === "allowed", "a card ran ahead of the agent");
      assert(drawing.body.includes(ask.shown), "a card shows another call");
      assert(!needsDevice(ask) || keys.every(({ label }) => label !== ALLOW), "a grave card has Allow");
    });
    for (const { label, token } of keys)
      this.buttons.push({ message, drawing, token, choice: label === ALLOW ? "once" : "deny" });
  }
}

/** How often the dispatcher tries one alert. */
const TRIES = 4;

/** An outlet that only alerts, and that may fail or never answer. */
export class ModelPush implements Outlet {
  readonly id = "push";
  mood: "well" | "down" | "hangs" | "throws" = "well";
  delivered = 0;
  /** The ask whose alert failed, and must be tried again. */
  private owed: string | undefined;
  private failures = 0;

  constructor(private readonly view: View) {}

  async send({ ask, waiting }) {
    this.view.verify(() => {
      for (const { id } of [ask, ...waiting])
        assert.equal(this.view.askOf(id).state, "waiting", "an alert names an ask that does not wait");
    });
    this.failures = this.mood === "down" ? this.failures + 1 : 0;
    this.owed = this.failures > 0 && this.failures < TRIES ? ask.id : undefined;
    if (this.mood === "down") return { retryAfterMs: 0 };
    if (this.mood === "throws") throw Object.assign(new Error("refused"), { code: "outlet_failed" });
    if (this.mood === "hangs") await new Promise(() => {});
    this.delivered++;
    return {};
  }

  /** No alert is owed for this ask any longer or, with no id, for any. */
  forgive(id = this.owed) {
    if (id === this.owed) this.owed = undefined;
  }

  checkAtRest() {
    assert.equal(this.owed, undefined, "an alert that failed was not tried again");
  }
}
