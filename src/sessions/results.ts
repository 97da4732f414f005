import type { AskQueue } from "../queue/queue.js";
import type { AskRecord } from "../queue/record.js";
import type { RawResult } from "../queue/sessions.js";
import type { Secrets } from "../relay/secrets.js";
import type { Hub } from "../server/hub.js";
import type { ResultStore } from "../store/result-store.js";

const OUTPUT_LENGTH = 1000;
/** Masking reads this much more than is kept, so that the cut cannot part a secret from its name. */
const MASKED_LENGTH = 16_000;

export interface ResultNeeds {
  store: { results: ResultStore };
  queue: Pick<AskQueue, "get">;
  secrets: Secrets;
  hub: Pick<Hub, "broadcast">;
}

/** Keeps what became of allowed calls, and tells the devices. */
export class Results {
  constructor(private readonly needs: ResultNeeds) {}

  set({ ask, tellsResult }: AskRecord, { failed, exitCode = null, output }: RawResult): void {
    if (!tellsResult) return;
    const shown = this.needs.secrets.present(
      ask.conversation.id,
      (output ?? "").slice(-MASKED_LENGTH).trimEnd(),
    );
    this.needs.store.results.save(ask, { failed, exitCode, output: endOf(shown) || null });
    this.announce(ask.id);
  }

  /** No call of this session runs any longer. */
  giveUp(session: string): void {
    for (const id of this.needs.store.results.giveUp(session)) this.announce(id);
  }

  private announce(id: string): void {
    const ask = this.needs.queue.get(id)?.ask;
    if (ask?.settledAt) this.needs.hub.broadcast("result", ask);
  }
}

/** It starts at a line or a word where it can, so that no escape or mark is cut in two. */
function endOf(text: string): string {
  if (text.length <= OUTPUT_LENGTH) return text;
  return `…${text
    .slice(-OUTPUT_LENGTH)
    .replace(/^[^\n]{0,200}\n|^\S{0,40}[}\] ]/, "")
    .toWellFormed()}`;
}
