import { hostname } from "node:os";
import { escapeLine } from "../consent/index.js";
import type { Ask } from "../protocol/ask.js";
import type { Gateway } from "../protocol/conversations.js";
import { ShoninError } from "../protocol/errors.js";
import { type Hello, HermesGrants, type Request } from "../protocol/link.js";
import type { GrantKeeper, SourceGrant } from "../queue/ports.js";
import type { SessionHost } from "../queue/sessions.js";
import type { Asker } from "../relay/draft.js";
import { reachOf, subjectOf } from "../send_exec_approval/reach.js";
import { type Credential, LOCAL_SOURCE } from "../server/credential.js";
import type { Link } from "./link.js";
import type { HermesNeeds } from "./needs.js";
import { Reports } from "./reports.js";
import { HermesApi, type RunEvent } from "./runs/api.js";
import type { RunHost, Runs } from "./runs/runs.js";

const GATEWAY = Symbol("gateway");

interface Linked {
  link: Link;
  reports: Reports;
}

/**
 * A Hermes home that has the plugin, over all of its links and boots. It has at most one gateway, and any number
 * of other processes, such as the CLI and kanban workers. They are one source, and share its grants.
 */
export class PluginGateway implements RunHost, GrantKeeper {
  api: HermesApi | null = null;
  info: Gateway;
  /** What it would be called if its own word on its host counted. Scripts may still name it so. */
  readonly nameByHost: string;
  /** False while only its other processes have linked. */
  hasGateway = false;
  tellsTurns = false;
  private readonly heard = new Set<string>();
  /** The gateway's link under `GATEWAY`, and each other process's under its boot. */
  private readonly links = new Map<string | typeof GATEWAY, Linked>();

  constructor(
    private readonly needs: HermesNeeds,
    private readonly runs: Runs,
    readonly id: string,
    readonly credential: Credential,
    hello: Hello,
    private readonly changed: (info: Gateway) => void,
  ) {
    this.info = infoOf(id, hello, credential);
    this.nameByHost = nameAt(hello.host === hostname() ? null : hello.host, hello);
  }

  get source(): Ask["source"] {
    return { id: this.id, agent: "hermes", name: this.info.name };
  }

  get isInUse(): boolean {
    return this.links.size > 0;
  }

  /** A new link replaces that process's old one, which may be half open. */
  adopt(link: Link, hello: Hello): void {
    const { needs, id, credential } = this;
    const slot = hello.processOf ? hello.boot : GATEWAY;
    const isCurrent = (): boolean => this.links.get(slot)?.link === link;
    this.release(slot);
    if (slot === GATEWAY) {
      this.hasGateway = true;
      this.tellsTurns = hello.tellsTurns ?? false;
      this.info = infoOf(id, hello, credential);
      this.api = hello.api && this.info.runsApi ? new HermesApi(hello.api.url, hello.api.key) : null;
    }
    const synced = (): void => {
      // Linked means that the queue is in step with the gateway, not just that a socket is open.
      if (slot !== GATEWAY || !isCurrent()) return;
      this.setLinked(true);
      this.runs.resume(this);
    };
    const reports = new Reports(needs, this.runs, this, link, hello, this.askerOf(hello), synced, this.heard);
    this.links.set(slot, { link, reports });
    link.once("closed", () => isCurrent() && this.release(slot));
  }

  stop(): void {
    for (const slot of this.links.keys()) this.release(slot);
  }

  request(request: Request): Promise<unknown> {
    return (
      this.links.get(GATEWAY)?.link.request(request) ?? Promise.reject(new ShoninError("source_offline"))
    );
  }

  /** If two processes have held a session, such as one that was resumed, the later link has it. */
  hostOf(session: string): SessionHost | undefined {
    return [...this.links.values()].map(({ reports }) => reports.turns.hostOf(session)).findLast(Boolean);
  }

  /** The hook has reported the call itself, so the stream adds only that it came this way too. */
  async onEvent(_run: string, event: RunEvent): Promise<void> {
    const key = event.shonin_id ?? event.request_id ?? event.prompt_id;
    if (event.event === "approval.request" && key) await this.needs.queue.arrive(this.id, key, "run_events");
  }

  async list(): ReturnType<GrantKeeper["list"]> {
    const all = (await this.requestOfAll({ op: "grants" })).flatMap((reply) => HermesGrants.parse(reply));
    return [...new Map(all.map((grant) => [JSON.stringify(grant), grant])).values()].map((grant) => ({
      ...grant,
      subject: subjectOf(grant.class),
      reach: reachOf([grant.class], grant.session, true),
    }));
  }

  async revoke(grant: SourceGrant): Promise<void> {
    await this.requestOfAll({ op: "revoke", class: grant.class, session: grant.session });
  }

  private askerOf({ profile, host, boot, processOf }: Hello): Asker {
    const { source, credential } = this;
    const place = credential.id === LOCAL_SOURCE ? host : credential.name;
    const name = profile === "default" ? `Hermes on ${place}` : `Hermes (${profile}) on ${place}`;
    return { source, name, credential: credential.id, boot, isOneOfSeveral: Boolean(processOf) };
  }

  /** Each process holds the grants in its own memory. They go in turn, since they share one config.yaml. */
  private async requestOfAll(request: Request): Promise<unknown[]> {
    if (!this.isInUse || (this.hasGateway && !this.links.has(GATEWAY)))
      throw new ShoninError("source_offline");
    const replies: unknown[] = [];
    for (const [slot, { link }] of this.links) {
      const reply = await link.request(request).catch((error) => {
        // A process that has just ended holds nothing any more.
        if (slot === GATEWAY || this.links.has(slot)) throw error;
        return [];
      });
      replies.push(reply);
    }
    return replies;
  }

  private release(slot: string | typeof GATEWAY): void {
    const linked = this.links.get(slot);
    if (!linked) return;
    const { link, reports } = linked;
    this.links.delete(slot);
    reports.stop();
    link.drop();
    if (slot !== GATEWAY) return;
    this.api = null;
    this.setLinked(false);
  }

  private setLinked(linked: boolean): void {
    this.info = { ...this.info, linked };
    this.changed(this.info);
  }
}

function nameAt(place: string | null, { profile }: Hello): string {
  return escapeLine(place === null ? profile : `${profile}@${place}`);
}

/** Only this machine's own token is believed about where its gateway runs. Any other goes by its own name. */
function infoOf(id: string, hello: Hello, credential: Credential): Gateway {
  const isLocal = credential.id === LOCAL_SOURCE;
  const here = isLocal && hello.host === hostname();
  return {
    id,
    name: isLocal ? nameAt(here ? null : hello.host, hello) : `${nameAt(null, hello)}@${credential.name}`,
    linked: false,
    plugin: escapeLine(hello.plugin),
    hermes: escapeLine(hello.hermes),
    // Another host's loopback address is some other server here, which must not be sent Hermes's key.
    runsApi: hello.api !== null && (here || !hello.api.local),
    approvals: hello.approvals && { ...hello.approvals, mode: escapeLine(hello.approvals.mode) },
    problems: hello.problems.map(escapeLine),
  };
}
