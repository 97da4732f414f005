// What a filter means, both as a test of one ask and as terms of the index.
import { hash } from "node:crypto";
import type { Ask, AskState } from "../../protocol/ask.js";
import type { LogFilter } from "../../protocol/log.js";
import type { Pace } from "../pace.js";
import { gramsFor, gramsIn, holdsAll, wordsOf } from "./text.js";

/** More would make one commit slow. An entry that has more is read by every search for text. */
const MOST_GRAMS = 12_000;
const ANY_TEXT = "anytext";
/** Each term costs a look-up, and further ones rule out little more. */
const MOST_GRAMS_SOUGHT = 16;

const UNASKED = ["rule", "grant", "supervisor"];

/** As the receiver names them. An index that has been made keeps the names that it was made with. */
const IN_JAPANESE: Partial<Record<AskState, string>> = {
  unknown: "結果不明",
  allowed: "許可",
  denied: "拒否",
  answered: "回答済み",
  expired: "期限切れ",
  cancelled: "取り消し",
  handed_back: "差し戻し",
  blocked: "ブロック",
};

/** The values for which each exact filter lets an ask through. */
const FACETS = {
  state: ({ state }: Ask) => [state],
  source: ({ source }: Ask) => [source.agent, source.name, source.id],
  session: ({ session, conversation }: Ask) => [session?.id ?? conversation.id, conversation.id],
  unasked: ({ state, by }: Ask) => (state === "allowed" && UNASKED.includes(by?.kind ?? "") ? [true] : []),
} satisfies Record<string, (ask: Ask) => unknown[]>;
type Facet = keyof typeof FACETS;
const FACET_NAMES = Object.keys(FACETS) as Facet[];

/** Longer than any gram, so the two never meet. */
function facetTerm(name: Facet, value: unknown): string {
  return hash("sha256", `${name} ${value}`).slice(0, 12);
}

function textOf({ shown, text, by, card, state }: Ask): string {
  return [state, IN_JAPANESE[state], text, by?.name, card.summary.en, card.summary.ja, shown].join("\n");
}

export async function termsOf(ask: Ask, pace: Pace): Promise<string[]> {
  const facets = FACET_NAMES.flatMap((name) => FACETS[name](ask).map((value) => facetTerm(name, value)));
  return [...facets, ...((await gramsIn(textOf(ask), MOST_GRAMS, pace)) ?? [ANY_TEXT])];
}

export class Sieve {
  readonly sinceMs: number;
  readonly untilMs: number;
  private readonly facets: Facet[];
  private readonly words: string[];
  private readonly facetTerms: string[];
  private readonly grams: string[];

  constructor(private readonly filter: LogFilter) {
    this.sinceMs = filter.since ? Date.parse(filter.since) : Number.NEGATIVE_INFINITY;
    this.untilMs = filter.until ? Date.parse(filter.until) : Number.POSITIVE_INFINITY;
    this.facets = FACET_NAMES.filter((name) => filter[name] !== undefined && filter[name] !== false);
    this.words = wordsOf(filter.text ?? "");
    this.facetTerms = this.facets.map((name) => facetTerm(name, filter[name]));
    const all = [...new Set(this.words.flatMap(gramsFor))];
    const stride = Math.ceil(all.length / MOST_GRAMS_SOUGHT);
    // No gram holds ASCII punctuation, so none can end its quotes.
    this.grams = all.filter((_, at) => at % stride === 0).map((gram) => `"${gram}"`);
  }

  /** Whether the index can rule out any entry. */
  get hasTerms(): boolean {
    return this.facetTerms.length + this.grams.length > 0;
  }

  /**
   * An FTS5 query that finds every ask that passes and has the term `within`, and perhaps more. Each branch repeats
   * the shared terms, because FTS5 runs a bracket to its own next match whatever the terms outside it rule out.
   */
  query(within: string): string {
    const branches = this.grams.length > 0 ? [this.grams, [ANY_TEXT]] : [[]];
    return branches.map((text) => `(${[within, ...this.facetTerms, ...text].join(" AND ")})`).join(" OR ");
  }

  async passes(ask: Ask, pace: Pace): Promise<boolean> {
    const settledMs = Date.parse(ask.settledAt ?? "");
    if (settledMs < this.sinceMs || settledMs >= this.untilMs) return false;
    if (!this.facets.every((name) => FACETS[name](ask).some((value) => value === this.filter[name])))
      return false;
    if (this.words.length === 0) return true;
    const text = textOf(ask);
    // Folding joins a letter to a mark that follows it. The text as it was typed still finds that letter.
    return (
      (await holdsAll(text, this.words, pace)) ||
      text.toLowerCase().includes((this.filter.text ?? "").toLowerCase())
    );
  }
}
