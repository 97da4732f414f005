import { presentText } from "../consent/index.js";

const CONVERSATIONS = 200;
const SECRETS_EACH = 200;
/** Masking reads this much more than is kept, so that a cut cannot hide that something is a secret. */
const READ_BEYOND = 16_000;

/** The values masked in each conversation's calls, since a reply or a reason may repeat one. They are never stored. */
export class Secrets {
  private readonly byConversation = new Map<string, Set<string>>();

  /** `key` is the bridge's own secret, which keys the marks and the fingerprints. */
  constructor(readonly key: Buffer) {}

  remember(conversation: string, secrets: string[]): void {
    if (secrets.length === 0) return;
    const known = new Set(
      [...(this.byConversation.get(conversation) ?? []), ...secrets].slice(-SECRETS_EACH),
    );
    this.byConversation.delete(conversation);
    this.byConversation.set(conversation, known);
    const [oldest] = this.byConversation.keys();
    if (oldest && this.byConversation.size > CONVERSATIONS) this.byConversation.delete(oldest);
  }

  /** Raw text of this conversation, masked and escaped, and then cut to about `length`. */
  present(conversation: string, text: string, length = Number.POSITIVE_INFINITY): string {
    const read = text.slice(0, length + READ_BEYOND);
    const shown = presentText(read, this.key, this.byConversation.get(conversation));
    if (shown.length <= length && read.length === text.length) return shown;
    // An escape or a mark that was cut in two is left out.
    return `${shown.slice(0, length).replace(/(?:\\u?\{?[0-9a-f]*|\[[a-z]*:?[0-9a-f]*|\p{Cs})$/u, "")}…`;
  }
}
