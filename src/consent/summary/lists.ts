// The bounds on what stands beside `shown`. They cut only derived text, and say so where they do.
import type { Bilingual } from "../../protocol/card.js";
import { cutMark } from "../../protocol/shown-format.js";
import type { Setting } from "../look-alikes.js";
import type { Presenter } from "../presenter.js";

export interface Description {
  summary: Bilingual;
  specifics: string;
}

export const NAME_LENGTH = 60;
/** For each of the call's own words or phrases in a headline. */
export const VALUE_LENGTH = 100;
const SPECIFICS = { items: 6, length: 160 };
const COMMANDS = { items: 1000, length: 1000 };

export function specificsOf(
  items: string[],
  presenter: Presenter,
  setting: Setting = { exact: true },
): string {
  return bounded([...new Set(items)].filter(Boolean), SPECIFICS, presenter, setting).join(", ");
}

export function commandList(commands: string[], presenter: Presenter, setting: Setting): string[] {
  return bounded(commands, COMMANDS, presenter, setting);
}

function bounded(all: string[], bound: typeof SPECIFICS, presenter: Presenter, setting: Setting): string[] {
  const lines = all.slice(0, bound.items).map((item) => presenter.line(item, setting, bound.length));
  return all.length > bound.items ? [...lines, cutMark(all.length - bound.items, "more")] : lines;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
