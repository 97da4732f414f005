import type { Bilingual } from "../../protocol/card.js";

/** English, then Japanese. */
export type Wording = readonly [en: string, ja: string];

/** Our own words, with `{0}`, `{1}` and so on where the call's words go. Those are escaped only when it is shown. */
export interface Phrase extends Bilingual {
  values: string[];
}

export function say([en, ja]: Wording, ...values: string[]): Phrase {
  return { en, ja, values };
}

export function bilingual([en, ja]: Wording): Bilingual {
  return { en, ja };
}

/** Puts a phrase where `frame` has `{}`. The frame's own `{0}` and so on stand for `values`. */
export function within(frame: Wording, phrase: Phrase, ...values: string[]): Phrase {
  const place = (text: string, inner: string): string =>
    text.replace(/\{(\d*)\}/g, (_, index) => (index ? `{${Number(index) + phrase.values.length}}` : inner));
  return say([place(frame[0], phrase.en), place(frame[1], phrase.ja)], ...phrase.values, ...values);
}

export function fill({ en, ja, values }: Phrase, present: (value: string) => string): Bilingual {
  const shown = values.map(present);
  const filled = (text: string): string => text.replace(/\{(\d+)\}/g, (_, index) => shown[index] ?? "");
  return { en: filled(en), ja: filled(ja) };
}
