import type { Card } from "../protocol/card.js";
import { digestOf, type Field, writeShown } from "./format.js";

export interface Prepared {
  shown: string;
  digest: string;
  card: Card;
  /** The literal values that were masked, so that replies which repeat them can be masked too. */
  secrets: string[];
}

export function prepared(fields: Field[], secrets: string[], card: Card): Prepared {
  const shown = writeShown(fields);
  return { shown, digest: digestOf(shown), secrets, card };
}
