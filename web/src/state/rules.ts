import { signal } from "@preact/signals";
import type { Result, RuleChange } from "../sdk.js";
import { client } from "./bridge.js";

/** A burst of calls that rules answer leads to one read. */
const GATHER_MS = 150;

/** The rules in force and the pause. Null until the bridge has said. */
export const ruleBook = signal<Result<"rules.list"> | null>(null);

export function followRules(): void {
  let isDue = false;
  const readSoon = (): void => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      // The next connection reads it again.
      client.call("rules.list", {}).then(
        (book) => (ruleBook.value = book),
        () => {},
      );
    }, GATHER_MS);
  };
  client.on("rules", readSoon);
  client.on("connection", readSoon);
}

/** The bridge says whether the change needs a passkey, and only then is the person asked for one. */
export function changeRules(change: RuleChange): Promise<unknown> {
  return client.changeRules(change, async (message) => {
    const proof = await (await import("../reach/passkeys.js")).prove(client, { for: "rules", message });
    // The system's prompt can hide the page, which then connects anew.
    await client.connect();
    return proof ?? {};
  });
}
