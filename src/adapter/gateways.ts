import { createHash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { WebSocketServer } from "ws";
import { limits, PROTOCOL_VERSION } from "../protocol/constants.js";
import type { Gateway } from "../protocol/conversations.js";
import { ShoninError } from "../protocol/errors.js";
import type { Hello } from "../protocol/link.js";
import type { GrantKeeper } from "../queue/ports.js";
import type { Credential } from "../server/credential.js";
import type { Upgrade } from "../server/feature.js";
import { PluginGateway } from "./gateway.js";
import { Link } from "./link.js";
import type { HermesNeeds } from "./needs.js";
import { Roster } from "./roster.js";
import type { RunHost, Runs } from "./runs/runs.js";

export type KnownGateway = PluginGateway | { info: Gateway; host: RunHost };

const WAIT_MS = 15_000;

/** The gateways that this bridge has met since it started, and the endpoint /v1/link where they dial in. */
export class Gateways extends EventEmitter<{ changed: [] }> {
  private readonly known = new Map<string, KnownGateway>();
  private readonly roster: Roster;
  private readonly server = new WebSocketServer({ noServer: true, maxPayload: limits.sourceFrameBytes });
  private stopped = false;

  constructor(
    private readonly needs: HermesNeeds,
    private readonly runs: Runs,
  ) {
    super();
    this.setMaxListeners(0);
    this.roster = new Roster(needs.db);
    needs.credentials.on("changed", (change, { id }) => {
      if (change !== "revoked") return;
      for (const gateway of this.idsOf(id)) this.forget(gateway);
    });
  }

  grantKeepers(): GrantKeeper[] {
    const offline = (): Promise<never> => Promise.reject(new ShoninError("source_offline"));
    const away = this.roster
      .list()
      .filter(({ id, credential }) => !this.known.has(id) && this.needs.credentials.get(credential))
      .map(({ id, name }) => ({ source: { id, agent: "hermes", name }, list: offline, revoke: offline }));
    return [...this.withPlugin(), ...away];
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

  get(id: string): KnownGateway | undefined {
    return this.known.get(id);
  }

  add(gateway: KnownGateway): void {
    this.known.set(gateway.info.id, gateway);
  }

  readonly announce = (info: Gateway): void => {
    this.needs.logger.info({ gateway: info.id, linked: info.linked }, "gateway changed");
    this.needs.hub.broadcast("gateway", info);
    this.emit("changed");
  };

  /** The linked gateway with this id or name, or the only one. Undefined if there is none. */
  linked(wanted?: string): KnownGateway | undefined {
    const named = [...this.known.values()].filter(
      ({ info }) => wanted === undefined || wanted === info.id || wanted === info.name,
    );
    const isTaken = named.length > 0 || this.roster.list().some(({ name }) => name === wanted);
    const candidates = isTaken ? named : this.withPlugin().filter(({ nameByHost }) => nameByHost === wanted);
    const matches = candidates.filter(({ info }) => info.linked);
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
    const { credentials, logger } = this.needs;
    const credential = credentials.proveToken(request.headers.authorization?.replace(/^Bearer /i, "") ?? "");
    if (credential.role !== "source")
      throw new ShoninError("forbidden", "Only a source's credential may link.");
    if (!credential.mayLink) {
      throw new ShoninError(
        "forbidden",
        "This token was issued with --no-gateway, so it cannot link Hermes.",
      );
    }
    if (this.server.clients.size >= limits.connections) throw new ShoninError("limit_reached");
    this.server.handleUpgrade(request, socket, head, (webSocket) => {
      const link = new Link(webSocket);
      link.once(
        "closed",
        credentials.on("changed", () => credentials.get(credential.id) ?? link.drop()),
      );
      link.on("unreadable", () =>
        logger.warn({ credential: credential.id }, "a plugin's frame was not understood"),
      );
      link.once("notice", (first) => {
        if (first.type === "hello" && first.protocol === PROTOCOL_VERSION)
          this.greet(link, first, credential);
        else
          link.drop("The plugin and the bridge do not match. Run `shonin setup`, then restart the gateway.");
      });
    });
  };

  stop(): void {
    this.stopped = true;
    for (const gateway of this.withPlugin()) gateway.stop();
  }

  private greet(link: Link, hello: Hello, credential: Credential): void {
    // The credential is part of the id, so that no source can speak for another's gateway.
    const id = `gw-${createHash("sha256")
      .update(`${credential.id}\n${hello.processOf ?? hello.instance}`)
      .digest("hex")
      .slice(0, 12)}`;
    if (!this.makeRoom(id, credential)) {
      link.drop(`This token already links ${limits.gatewaysPerCredential} Hermes homes, which is the limit.`);
      return;
    }
    const known = this.known.get(id);
    const gateway =
      known instanceof PluginGateway
        ? known
        : new PluginGateway(this.needs, this.runs, id, credential, hello, this.announce);
    this.add(gateway);
    gateway.adopt(link, hello);
    if (hello.countsDevices) this.countDevicesFor(link);
    this.noteSeen(gateway);
    link.once("closed", () => this.noteSeen(gateway));
  }

  /** A gateway's asks must arrive even if this cannot be stored. */
  private noteSeen(gateway: PluginGateway): void {
    const { id, info, credential } = gateway;
    const store = async (): Promise<void> =>
      this.roster.seen({ id, name: info.name, credential: credential.id });
    if (!this.stopped && this.known.get(id) === gateway) this.needs.background(store());
  }

  /** At the limit, the credential's gateway that has been away longest makes way. False if none is away. */
  private makeRoom(id: string, credential: Credential): boolean {
    const own = this.idsOf(credential.id);
    if (own.includes(id) || own.length < limits.gatewaysPerCredential) return true;
    const inUse = this.withPlugin().flatMap((gateway) => (gateway.isInUse ? [gateway.id] : []));
    const away = own.find((other) => !inUse.includes(other));
    if (away) this.forget(away);
    return away !== undefined;
  }

  private idsOf(credentialId: string): string[] {
    const stored = this.roster.list().filter(({ credential }) => credential === credentialId);
    const met = this.withPlugin().filter(({ credential }) => credential.id === credentialId);
    return [...new Set([...stored, ...met].map(({ id }) => id))];
  }

  private forget(id: string): void {
    const { queue, hub, background } = this.needs;
    const gateway = this.known.get(id);
    this.known.delete(id);
    if (gateway instanceof PluginGateway) gateway.stop();
    for (const { ask } of queue.list(id)) background(queue.abandon(ask.id, "source_lost"));
    hub.broadcast("gateway_forgotten", { id });
    this.runs.forget(id);
    this.roster.remove(id);
  }

  private withPlugin(): PluginGateway[] {
    return [...this.known.values()].filter((gateway) => gateway instanceof PluginGateway);
  }

  private countDevicesFor(link: Link): void {
    const { credentials } = this.needs;
    const tell = (): void => link.send({ type: "devices", paired: credentials.devices().length });
    link.once("closed", credentials.on("changed", tell));
    tell();
  }
}
