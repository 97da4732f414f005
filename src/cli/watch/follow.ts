import type { Ask, ShoninClient } from "../../client/index.js";

export interface Follower {
  /** Each open ask, once. */
  arrived(ask: Ask): void;
  /** It closed, or its outcome became unknown. */
  ended(ask: Ask): void;
  notice(text: string): void;
}

/** Reports the queue's comings and goings, including those that a lost connection hid. */
export function follow(client: ShoninClient, follower: Follower): void {
  const known = new Map<string, Ask>();
  let wasLost = false;

  function see(ask: Ask): void {
    const before = known.get(ask.id);
    known.set(ask.id, ask);
    if (!before) follower.arrived(ask);
    if (ask.state === "unknown" && before?.state !== "unknown") follower.ended(ask);
  }

  client.on("ask", see);
  client.on("closed", (ask) => {
    known.delete(ask.id);
    follower.ended(ask);
  });
  client.on("connection", (state) => {
    if (state === "reconnecting") {
      wasLost = true;
      follower.notice(`${client.lastError?.message} Trying again…`);
    }
    if (state !== "online") return;
    if (wasLost) follower.notice("Connected.");
    const open = new Set(client.asks.map(({ id }) => id));
    for (const id of known.keys()) {
      if (open.has(id)) continue;
      known.delete(id);
      client
        .call("asks.get", { id })
        .then(follower.ended, () => follower.notice(`${id} has left the queue.`));
    }
    for (const ask of client.asks) see(ask);
  });
}
