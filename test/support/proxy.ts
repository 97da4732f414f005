import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

interface Pair {
  near: Socket;
  far: Socket;
  /** The first thing that the client sent. */
  head: string;
  /** The ends whose data no longer passes. */
  frozen: Socket[];
}

/** A loopback TCP proxy whose connections can be cut, or left half open. */
export async function startProxy(target: () => string) {
  const pairs = new Set<Pair>();
  const server = createServer((near) => {
    let port: number;
    try {
      port = Number(new URL(target()).port);
    } catch {
      return void near.destroy();
    }
    const pair: Pair = { near, far: connect(port, "127.0.0.1"), head: "", frozen: [] };
    pairs.add(pair);
    near.on("data", (data) => {
      pair.head = /^(GET|POST) /.test(String(data)) ? String(data) : pair.head;
    });
    for (const [from, to] of [
      [near, pair.far],
      [pair.far, near],
    ]) {
      from.on("data", (data) => pair.frozen.includes(from) || to.write(data));
      from
        .on("error", () => {})
        .on("close", () => pair.frozen.length > 0 || (pairs.delete(pair) && to.end()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const matching = (request) => [...pairs].filter(({ head }) => head.includes(request));
  const destroy = ({ near, far }: Pair) => [near.destroy(), far.destroy()];
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** How many connections last carried a request that holds this text. */
    count: (request) => matching(request).length,
    cut: (request = "") => {
      for (const pair of matching(request)) {
        destroy(pair);
        pairs.delete(pair);
      }
    },
    /** Both ends think that it is open, and nothing passes: either way, or only from the client. */
    freeze: (request = "", ways: "both" | "from client" = "both") => {
      for (const pair of matching(request))
        pair.frozen = ways === "both" ? [pair.near, pair.far] : [pair.near];
    },
    close: () => {
      server.close();
      pairs.forEach(destroy);
    },
  };
}
