import { readShown } from "../../src/client/shown.js";
import { prepareCall } from "../../src/consent/index.js";

export const KEY = Buffer.alloc(32, 7);
export const ASKER = { agent: "Hermes", conversation: "main" };
export const SEED = Number(process.env.SHONIN_SEED ?? 20261225);
/** SHONIN_FUZZ=100 makes every property test a hundred times as long. */
export const runs = (count) => ({ seed: SEED, numRuns: count * Number(process.env.SHONIN_FUZZ ?? 1) });

// Joined here so that no scanner takes this file for a leak.
export const GITHUB = ["ghp", "Zx81Qm4Lp0Vt7Rb2Nc5Hd9Jf3Kg6Ws1Ye8Ua"].join("_");
export const OPENAI = ["sk", "proj", "abcdefghijklmnopqrstuvwxyz123456"].join("-");

export const cardOf = (tool, given, more = {}) =>
  prepareCall({ tool, arguments: given, ...more }, ASKER, KEY);
export const shell = (command, more = {}) => cardOf("terminal", { command }, more);
export const fieldOf = ({ shown }, name) => readShown(shown).find((field) => field.name === name)?.value;

/** All that leaves the bridge. */
export const visible = ({ shown, card }) => `${shown}\n${JSON.stringify(card)}`;

export const withoutTags = (text) => text.replace(/\[secret:[0-9a-f]{12}\]/g, "■");

export function unescaped(text) {
  if (text === "[empty string]") return "";
  return text.replace(/\\u\{([0-9a-f]+)\}/g, (_, hex) => String.fromCodePoint(Number.parseInt(hex, 16)));
}
