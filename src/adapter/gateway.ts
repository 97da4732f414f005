import { hostname } from "node:os";
import type { Core } from "../bridge/core.js";
import { escapeLine } from "../consent/index.js";
import type { GrantKeeper, SourceGrant } from "../grants/grants.js";
import type { Ask } from "../protocol/ask.js";
import type { Gateway } from "../protocol/conversations.js";
import { ShoninError } from "../protocol/errors.js";
import { type Hello, HermesGrants, type Request } from "../protocol/link.js";
import { HermesApi, type RunEvent } from "../run_events/api.js";
import type { RunHost, Runs } from "../run_events/runs.js";
import { reachOf, subjectOf } from "../send_exec_approval/reach.js";
import type { Link } from "./link.js";
import { Reports } from "./reports.js";

/** A gateway that has the plugin, over all of its links and boots. */
export class PluginGateway implements RunHost, GrantKeeper {
  api: HermesApi | null = null;
  source: Ask["source"];
  info: Gateway;
  private link: Link | null = null;
  private reports: Reports | null = null;

  constructor(
    private readonly core: Core,
    private readonly runs: Runs,
    readonly id: string,
    hello: Hello,
    private readonly changed: (info: Gateway) => void,
  ) {
    this.info = infoOf(id, hello);
    this.source = { id, agent: "hermes", name: this.info.name };
  }

  /** A new link replaces any old one, which may be half open. */
  adopt(link: Link, hello: Hello): void {
    const { core, id } = this;
    this.release();
    this.info = infoOf(id, hello);
    this.source = { id, agent: "hermes", name: this.info.name };
    this.api = hello.api && this.info.runsApi ? new HermesApi(hello.api.url, hello.api.key) : null;
    this.link = link;
    const reports = new Reports(core, this.runs, this, link, hello, () => {
      // Linked means that the queue is in step with the gateway, not just that a socket is open.
      if (this.link !== link) return;
      this.info = { ...this.info, linked: true };
      this.changed(this.info);
      this.runs.resume(this);
    });
    this.reports = reports;
    core.relay.attach(id, reports);
    link.once("closed", () => this.link === link && this.release());
  }

  release(): void {
    const { link, reports } = this;
    if (!link || !reports) return;
    this.link = this.reports = this.api = null;
    reports.stop();
    link.drop();
    this.core.relay.detach(this.id, reports);
    this.info = { ...this.info, linked: false };
    this.changed(this.info);
  }

  request(request: Request): Promise<unknown> {
    return this.link?.request(request) ?? Promise.reject(new ShoninError("source_offline"));
  }

  /** The hook has reported the call itself, so the stream adds only that it came this way too. */
  async onEvent(_run: string, { event, shonin_id: key }: RunEvent): Promise<void> {
    if (event === "approval.request" && key) await this.core.queue.arrive(this.id, key, "run_events");
  }

  async list(): ReturnType<GrantKeeper["list"]> {
    return HermesGrants.parse(await this.request({ op: "grants" })).map((grant) => ({
      ...grant,
      subject: subjectOf(grant.class),
      reach: reachOf([grant.class], grant.session, true),
    }));
  }

  async revoke(grant: SourceGrant): Promise<void> {
    await this.request({ op: "revoke", class: grant.class, session: grant.session });
  }
}

function infoOf(id: string, hello: Hello): Gateway {
  const here = hello.host === hostname();
  return {
    id,
    name: escapeLine(here ? hello.profile : `${hello.profile}@${hello.host}`),
    linked: false,
    plugin: escapeLine(hello.plugin),
    hermes: escapeLine(hello.hermes),
    // Another host's loopback address is some other server here, which must not be sent Hermes's key.
    runsApi: hello.api !== null && (here || !hello.api.local),
    approvals: hello.approvals && { ...hello.approvals, mode: escapeLine(hello.approvals.mode) },
    problems: hello.problems.map(escapeLine),
  };
}
