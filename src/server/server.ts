import { type Server, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import type { Result } from "../protocol/catalogue.js";
import { limits, PROTOCOL_VERSION } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import type { Snapshot } from "../protocol/socket.js";
import { Dispatcher } from "./dispatch.js";
import type { Feature, Upgrade } from "./feature.js";
import { checkRequest } from "./guard.js";
import { httpApp } from "./http.js";
import { type Addresses, listen } from "./listen.js";
import type { ServerNeeds } from "./needs.js";
import { Nonces } from "./nonces.js";
import { socketEndpoint } from "./socket.js";

/** Serves the features over HTTP and WebSocket. */
export async function serve(
  needs: ServerNeeds,
  features: Feature[],
): Promise<{ addresses(): Addresses; close(): void }> {
  const nonces = new Nonces();
  let addressesUnder: (publicUrl: string | undefined) => Addresses;
  let addresses: Addresses;
  const describeAddress = (): Result<"address.get"> => {
    const { publicUrl, proxied, reachable } = addresses;
    return { url: publicUrl, given: proxied, reachable };
  };
  const own: Feature = {
    handlers: {
      "address.get": describeAddress,
      "address.set": ({ url }) => {
        addresses = addressesUnder(url ?? undefined);
        needs.logger.info({ url }, "public URL changed");
        return describeAddress();
      },
      "auth.challenge": () => ({ bridge: needs.bridgeId, nonce: nonces.issue(), protocol: PROTOCOL_VERSION }),
    },
  };
  const dispatcher = new Dispatcher(needs, [own, ...features]);
  const snapshot = (): Snapshot =>
    Object.assign({ asks: [], gateways: [], runs: [] }, ...features.map((feature) => feature.snapshot?.()));
  const endpoints = new Map<string, Upgrade>([
    ["/v1/socket", socketEndpoint({ needs, dispatcher, snapshot })],
    ...features.flatMap(({ sockets }) => Object.entries(sockets ?? {})),
  ]);
  const upgrade: Upgrade = (request, socket, head) => {
    socket.on("error", () => {});
    try {
      checkRequest(request, needs.addresses());
      const endpoint = endpoints.get(request.url?.split("?")[0] ?? "");
      if (!endpoint) throw new ShoninError("not_found");
      endpoint(request, socket, head);
    } catch (error) {
      refuseUpgrade(socket, dispatcher.publicError(error));
    }
  };

  const onRequest = getRequestListener(httpApp(needs, nonces, dispatcher).fetch, {
    overrideGlobalObjects: false,
  });
  const servers: Server[] = [];
  const sockets = new Set<Duplex>();
  const close = (): void => {
    for (const server of servers) server.close();
    for (const socket of sockets) socket.destroy();
  };
  try {
    addressesUnder = await listen(needs.settings, needs.home, (server) => {
      servers.push(server);
      // Room beyond the sockets' own limit, so that a refusal can still be sent and the page still loads.
      server.maxConnections = 2 * limits.connections;
      server.on("request", onRequest).on("upgrade", upgrade);
      server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
    });
    addresses = addressesUnder(needs.settings.publicUrl);
    return { addresses: () => addresses, close };
  } catch (error) {
    close();
    throw error;
  }
}

function refuseUpgrade(socket: Duplex, error: ShoninError): void {
  const body = JSON.stringify({ error: error.toBody() });
  const head = [
    `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`,
    "connection: close",
    "content-type: application/json",
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  socket.end(`${head.join("\r\n")}\r\n\r\n${body}`, () => socket.destroy());
}
