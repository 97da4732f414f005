import { createHash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { WebSocketServer } from "ws";
import type { Core, Upgrade } from "../bridge/core.js";
import { limits, PROTOCOL_VERSION } from "../protocol/constants.js";
import type { Gateway } from "../protocol/conversations.js";
import { ShoninError } from "../protocol/errors.js";
import type { Hello } from "../protocol/link.js";
import { PluginGateway } from "./gateway.js";
import { Link } from "./link.js";
import type { RunHost, Runs } from "./runs/runs.js";

export type KnownGateway = PluginGateway | { info: Gateway; host: RunHost };

const WAIT_MS = 15_000;

/** The gateways that this bridge has met since it started, and the endpoint /v1/link where they dial in. */
export class Gateways extends EventEmitter<{ changed: [] }> {
  private readonly known = new Map<string, KnownGateway>();
  private readonly server = new WebSocketServer({ noServer: true, maxPayload: limits.sourceFrameBytes });

  constructor(
    private readonly core: Core,
    private readonly runs: Runs,
  ) {
    super();
    this.setMaxListeners(0);
  }

  list(): Gateway[] {
    return [...this.known.values()].flatMap((gateway) =>
      gateway instanceof PluginGateway && !gateway.hasGateway ? [] : [gateway.info],
    );
  }

  /** Whether a gateway or any other Hermes process is linked. */
  isInUse(): boolean {
    return [...this.known.values()].some((gateway) =>
      gateway instanceof PluginGateway ? gateway.isInUse : gateway.info.linked,
    );
  }

  add(gateway: KnownGateway): void {
    this.known.set(gateway.info.id, gateway);
  }

  readonly announce = (info: Gateway): void => {
    this.core.logger.info({ gateway: info.id, linked: info.linked }, "gateway changed");
    this.core.hub.broadcast("gateway", info);
    this.emit("changed");
  };

  /** The linked gateway with this id or name, or the only one. Undefined if there is none. */
  linked(wanted?: string): KnownGateway | undefined {
    const matches = [...this.known.values()].filter(
      ({ info }) => info.linked && (wanted === undefined || wanted === info.id || wanted === info.name),
    );
    if (matches.length < 2) return matches[0];
    const names = matches.map(({ info }) => `${info.name} (${info.id})`).join(", ");
    throw new ShoninError("bad_request", `Several gateways are linked. Name one with --gateway: ${names}.`);
  }

  async awaitLinked(wanted?: string): Promise<KnownGateway> {
    const signal = AbortSignal.timeout(WAIT_MS);
    for (;;) {
      const gateway = this.linked(wanted);
      if (gateway) return gateway;
      await once(this, "changed", { signal }).catch(() => {
        throw new ShoninError("no_gateway", wanted && "No linked gateway has that id or name.");
      });
    }
  }

  readonly endpoint: Upgrade = (request, socket, head) => {
    const { credentials, logger } = this.core;
    const credential = credentials.proveToken(request.headers.authorization?.replace(/^Bearer /i, "") ?? "");
    if (credential.role !== "source")
      throw new ShoninError("forbidden", "Only a source's credential may link.");
    if (this.server.clients.size >= limits.connections) throw new ShoninError("limit_reached");
    this.server.handleUpgrade(request, socket, head, (webSocket) => {
      const link = new Link(webSocket);
      const dropIfRevoked = (): void => {
        if (!credentials.get(credential.id)) link.drop();
      };
      credentials.on("changed", dropIfRevoked);
      link.once("closed", () => credentials.off("changed", dropIfRevoked));
      link.on("unreadable", () =>
        logger.warn({ credential: credential.id }, "a plugin's frame was not understood"),
      );
      link.once("notice", (first) => {
        if (first.type === "hello" && first.protocol === PROTOCOL_VERSION)
          this.greet(link, first, credential.id);
        else
          link.drop("The plugin and the bridge do not match. Run `shonin setup`, then restart the gateway.");
      });
    });
  };

  stop(): void {
    for (const gateway of this.known.values()) if (gateway instanceof PluginGateway) gateway.stop();
  }

  private greet(link: Link, hello: Hello, credentialId: string): void {
    // The credential is part of the id, so that no source can speak for another's gateway.
    const id = `gw-${createHash("sha256")
      .update(`${credentialId}\n${hello.processOf ?? hello.instance}`)
      .digest("hex")
      .slice(0, 12)}`;
    const known = this.known.get(id);
    const gateway =
      known instanceof PluginGateway
        ? known
        : new PluginGateway(this.core, this.runs, id, hello, this.announce);
    this.add(gateway);
    this.core.grants.keepers.set(id, gateway);
    gateway.adopt(link, hello);
    if (hello.countsDevices) this.countDevicesFor(link);
  }

  private countDevicesFor(link: Link): void {
    const { credentials } = this.core;
    const tell = (): void => link.send({ type: "devices", paired: credentials.devices().length });
    credentials.on("changed", tell);
    link.once("closed", () => credentials.off("changed", tell));
    tell();
  }
}
