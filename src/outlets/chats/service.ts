// What the shared code needs of a chat service.
import type { AlertChoices, Language } from "../../protocol/reach.js";

/** One message. Every text in it is escaped and masked, and must be sent as plain text. */
export interface Drawing {
  title: string;
  body: string;
  /** The same thing in the receiver, if a phone can open that. */
  link: string | null;
  rows: { label: string; token: string }[][];
}

/** Each method tries once, and throws a `ChatFailure`. */
export interface Service {
  /** Whether the person would see all of this message. */
  fits(drawing: Pick<Drawing, "title" | "body" | "link">): boolean;
  mostButtons: number;
  /** Gives the message's id. `subject` is the same for each try at one message. */
  post(drawing: Drawing, how: { subject: string; rings: boolean }): Promise<string>;
  /** Makes no sound. */
  edit(message: string, drawing: Drawing): Promise<void>;
  /** Makes a sound for a card that stands. */
  remind(message: string, card: Drawing, words: string): Promise<void>;
}

/** One place in a chat service to which cards go. */
export interface Place {
  /** It is never used again for another reader. */
  id: string;
  service: Service;
  /** The credential in whose name it answers. Null for a place that only alerts. */
  credential: string | null;
  /** As they are at this moment. With `replies`, text that is typed there may reach an agent. */
  choices(): AlertChoices & { language: Language; replies: boolean };
}

/** Its message is a sentence for `doctor`, and holds no token or topic. */
export class ChatFailure extends Error {
  constructor(
    message: string,
    /** The HTTP status, if the service answered at all. */
    readonly status?: number,
    /** How long the service must be left alone. */
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }

  /** It may end with nobody doing anything. */
  get isPassing(): boolean {
    return this.status === undefined || this.status === 429 || this.status >= 500;
  }

  /** The service works, but will not take this one message. */
  get isAboutMessage(): boolean {
    return this.status === 400 || this.status === 413;
  }
}
