// How an answer picks several of a question's options: by their numbers, in its text, so that any client can.

/** Stands in the `shown` of such a question. */
export const SEVERAL_NOTICE = "To pick several options, type their numbers, such as 1, 2.";

export function picksText(indexes: number[]): string {
  return indexes.map((index) => index + 1).join(", ");
}

/** The options that a text picks, or null if it is the person's own words. One number alone is their own words. */
export function picksIn(text: string, options: string[]): string[] | null {
  const numbers = text.normalize("NFKC").match(/[^\s,、]+/g) ?? [];
  const picked = [...new Set(numbers)].map((word) =>
    /^\d+$/.test(word) ? options[Number(word) - 1] : undefined,
  );
  return numbers.length > 1 && picked.every((option) => option !== undefined) ? picked : null;
}
