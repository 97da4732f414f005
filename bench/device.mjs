// Paired devices, on the SDK. Each message from the parent pairs one more.
import { generateKeyPairSync } from "node:crypto";
import { pair, ShoninClient } from "../dist/client/index.js";
import { keyOf } from "../dist/home/access.js";

process.on("message", async ({ url, code, watch, answers }) => {
  const key = keyOf(generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey);
  const client = new ShoninClient({
    url,
    identity: await pair(url, code, "bench", key),
    watch,
    reconnect: false,
  });
  let listed = 0;
  client.on("ask", (ask) => {
    if (!answers || ask.state !== "waiting") return;
    if (ask.source.agent === "cycle")
      void client.decide(ask, { choice: "once" }).then(() => process.send("confirmed"));
    else if (ask.source.agent === "burst" && ++listed % 1000 === 0) process.send("listed");
  });
  await client.connect();
  process.send("online");
});
