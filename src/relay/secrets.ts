import { presentText } from "../consent/index.js";

const CONVERSATIONS = 200;
const SECRETS_EACH = 200;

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

  /** Raw text of this conversation, masked and escaped. */
  present(conversation: string, text: string): string {
    return presentText(text, this.key, this.byConversation.get(conversation));
  }
}
