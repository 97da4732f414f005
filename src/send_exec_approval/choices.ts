import type { Ask, Choice } from "../protocol/ask.js";
import { reachOf } from "./reach.js";

/** The array that a run's stream carries, from the two flags that the hook and the callback carry. */
export function choicesFor(smartDenied: boolean, allowPermanent: boolean): Choice[] {
  if (smartDenied) return ["once", "deny"];
  return allowPermanent ? ["once", "session", "always", "deny"] : ["once", "session", "deny"];
}

/** The reach of each lasting choice on offer. */
export function reachFor(offered: Choice[], classes: string[], session: string): Ask["reach"] {
  const reach: Ask["reach"] = {};
  if (offered.includes("session")) reach.session = reachOf(classes, session);
  if (offered.includes("always")) reach.always = reachOf(classes, null);
  return reach;
}
