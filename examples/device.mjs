// A device: it shows each waiting ask, and allows it if you type y.
//   shonin pair
//   node examples/device.mjs http://127.0.0.1:7437 CODE
import { createInterface } from "node:readline/promises";
import { deviceKeyOf, generateKeyPair, pair, ShoninClient } from "shonin/client";

const [url, code] = process.argv.slice(2);
// A real device keeps its key, and pairs only once.
const identity = await pair(url, code, "example", await deviceKeyOf(await generateKeyPair()));
const client = await new ShoninClient({ url, identity }).connect();
const terminal = createInterface({ input: process.stdin, output: process.stdout });
terminal.on("close", () => process.exit());

for (;;) {
  const ask = client.asks.find(({ state, offered }) => state === "waiting" && offered.includes("once"));
  if (!ask) {
    await new Promise((resolve) => {
      const stop = client.on("change", () => resolve(stop()));
    });
    continue;
  }
  const typed = await terminal.question(`${ask.shown}\nType y to allow, or a reason to deny: `);
  // The decision names this ask and its digest, so it cannot land on another.
  await client.decide(ask, typed === "y" ? { choice: "once" } : { choice: "deny", text: typed }).then(
    ({ state }) => console.log(state),
    (error) => console.log(error.message),
  );
}
