// The headline and the specifics of a shell call.
import type { Bilingual } from "../../protocol/card.js";
import { commandText } from "../facts/assess.js";
import type { Facts, Step } from "../facts/model.js";
import { fill, type Phrase, say } from "../facts/phrase.js";
import type { Setting } from "../look-alikes.js";
import type { Presenter } from "../presenter.js";
import { type Description, specificsOf, VALUE_LENGTH } from "./lists.js";

/** A headline names this many steps, and counts the rest. */
const MOST_NAMED = 3;

export function describeShell({ steps, gap }: Facts, presenter: Presenter, setting: Setting): Description {
  const named = worthNaming(steps);
  const present = (value: string): string => presenter.line(value, setting, VALUE_LENGTH);
  const phrases = named.slice(0, 4 * MOST_NAMED).map((step) => fill(headlineOf(step), present));
  const distinct = [...new Map(phrases.map((phrase) => [phrase.en, phrase])).values()];
  const more = Math.max(0, distinct.length - MOST_NAMED) + named.length - phrases.length;
  const subjects = [named, steps].map((some) => some.flatMap(subjectsOf)).find((some) => some.length > 0);
  return {
    summary: sentenceOf(distinct.slice(0, MOST_NAMED), more, gap === "unparsed" || gap === "cut"),
    specifics: specificsOf(subjects ?? named.map(commandText), presenter, setting),
  };
}

/** If any step is high risk, only those are named. Otherwise the ones that are not low come first. */
function worthNaming(steps: Step[]): Step[] {
  const grave = steps.filter((step) => step.concerns.some(({ level }) => level === "high"));
  const notable = steps.filter(({ concerns, isMinor }) => concerns.length > 0 || !isMinor);
  const chosen = [grave, notable].find((some) => some.length > 0) ?? steps;
  return chosen.length > MOST_NAMED
    ? chosen.toSorted((a, b) => Math.sign(b.concerns.length) - Math.sign(a.concerns.length))
    : chosen;
}

function headlineOf(step: Step): Phrase {
  const grave = step.concerns.find(({ level, says }) => level === "high" && says)?.says;
  const written = step.paths.find(({ isAside, access }) => isAside && access === "write");
  if (!grave && !step.says && written && /^(?:cat|echo|printf)$/.test(step.command?.program ?? "")) {
    return say(["Write to {0}", "{0} に書き込み"], written.given);
  }
  return grave ?? step.says ?? say(["{0}", "{0}"], commandText(step) || step.variables.join(" "));
}

function sentenceOf(phrases: Bilingual[], more: number, isPartial: boolean): Bilingual {
  const en = phrases.map((phrase) => phrase.en).join("; ") + (more > 0 ? `; and ${more} more` : "");
  const ja = phrases.map((phrase) => phrase.ja).join("、") + (more > 0 ? `、ほか${more}件` : "");
  if (!isPartial) return en ? { en, ja } : { en: "Run a shell command", ja: "シェルコマンドを実行" };
  return {
    en: `Run a shell command that could not be read in full${en && `. It includes: ${en}`}`,
    ja: `解析しきれないシェルコマンドを実行${ja && `（判明分：${ja}）`}`,
  };
}

/** The paths and hosts that a step acts on. */
function subjectsOf({ paths, hosts }: Step): string[] {
  return [...hosts, ...paths.flatMap(({ access, given }) => (access === "name" ? [] : given))];
}
