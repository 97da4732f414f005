// A source of large calls, in a process of its own. It raises each one that the parent names, and withdraws it.
import { ShoninSource } from "../dist/client/index.js";
import { REFUSED, SHAPES } from "./card.mjs";

process.on("message", async ({ url, token, shape }) => {
  const source = new ShoninSource({ url, token, agent: "large" });
  const call = SHAPES[shape]?.(1.9 * 2 ** 20) ?? REFUSED[shape](10 * 2 ** 20);
  const withdrawal = new AbortController();
  await source.ask({ call, signal: withdrawal.signal, onRaised: () => withdrawal.abort() });
  await source.close();
  process.send("raised");
});
