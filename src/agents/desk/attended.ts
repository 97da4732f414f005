// For one process that follows many sessions: tells the bridge of them, and takes a device's reply or stop.
// Each session needs a connection of its own.
import { ShoninClient } from "../../client/client.js";
import type { Attendance, TurnNews } from "../../protocol/source-sessions.js";
import { type BridgeFlags, wayTo } from "../access.js";
import type { Control } from "../profile.js";
import { carryOut } from "./orders.js";
import { workplaceOf } from "./repo.js";

const CONNECT_MS = 15_000;
/** A session is seldom closed, so the one that has been quiet longest makes way. */
const MOST_ATTENDED = 20;

type Named = Pick<Attendance, "agent" | "session" | "conversation">;

interface News {
  session: string;
  folder: string | null;
  event: TurnNews["event"];
}

interface Followed {
  client?: ShoninClient;
  /** News is told in order. */
  told: Promise<unknown>;
  agent: string;
  folder: string | null;
}

export class Attended {
  private readonly followed = new Map<string, Followed>();

  constructor(
    private readonly flags: BridgeFlags,
    private readonly controlOf: (session: string) => Control,
  ) {}

  /** It resolves when the news has been told or has failed to arrive. */
  async tell({ session, folder, event }: News, agent: string): Promise<void> {
    const known = this.followed.get(session);
    // An editor opens sessions in which nothing is ever said.
    if (!known && (event.type === "started" || event.type === "ended")) return;
    const own = known ?? { told: Promise.resolve(), agent, folder };
    const atMs = performance.now();
    this.followed.delete(session);
    if (event.type !== "ended") this.followed.set(session, own);
    own.told = own.told.then(() => this.send(session, own, event, atMs)).catch(() => {});
    const [oldest] = this.followed.size > MOST_ATTENDED ? this.followed.keys() : [];
    if (oldest) void this.tell({ session: oldest, folder, event: { type: "ended" } }, agent);
    await own.told;
    if (event.type === "ended") own.client?.close();
  }

  /** For a session whose first sign is an ask. */
  notice(session: string, folder: string | null, agent: string): void {
    if (this.followed.has(session)) return;
    this.followed.set(session, { told: Promise.resolve(), agent, folder });
    void this.tell({ session, folder, event: { type: "started" } }, agent);
  }

  async endAll(): Promise<void> {
    const event = { type: "ended", died: true } as const;
    await Promise.all(
      [...this.followed].map(([session, own]) => this.tell({ session, folder: null, event }, own.agent)),
    );
  }

  private async send(session: string, own: Followed, event: News["event"], atMs: number): Promise<void> {
    const { agent, folder } = own;
    const { name: conversation = "", repo, branch } = folder ? await workplaceOf(folder) : {};
    const named = { agent, session, conversation };
    if (own.client?.connection !== "online") {
      own.client?.close();
      own.client = await this.connect(named, event.type !== "ended");
    }
    const news = { ...named, folder, repo, branch, event, agoMs: performance.now() - atMs };
    const { isUnattended } = await own.client.call("source.turn", news);
    if (isUnattended) await own.client.call("source.attend", this.attendanceOf(named));
  }

  private async connect(named: Named, mayStart: boolean): Promise<ShoninClient> {
    const { url, token } = await wayTo(this.flags, mayStart);
    const client = new ShoninClient({ url, identity: { token }, watch: false });
    const patience = setTimeout(() => client.close(), CONNECT_MS);
    await client.connect().finally(() => clearTimeout(patience));
    client.on("connection", (state) => {
      if (state === "online") client.call("source.attend", this.attendanceOf(named)).catch(() => {});
    });
    client.on("source.order", (order) => {
      if (order.op !== "leave") carryOut(order, this.controlOf(named.session), client).catch(() => {});
    });
    return client;
  }

  private attendanceOf(named: Named): Attendance {
    return { ...named, ...this.controlOf(named.session).abilities, stopsAtAsk: false };
  }
}
