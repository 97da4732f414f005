// Tells the bridge of the relay's sessions, and takes a device's stop. Each session needs a connection of its own.
import { ShoninClient } from "../../client/client.js";
import { type BridgeFlags, wayTo } from "../access.js";
import { workplaceOf } from "../desk/repo.js";
import type { TurnStep } from "./turns.js";

const CONNECT_MS = 15_000;
/** An editor seldom closes a session, so the one that has been quiet longest makes way. */
const MOST_ATTENDED = 20;
const ABILITIES = {
  reply: {
    can: false,
    note: {
      en: "Only its editor can start a turn. The editor would not know of one that began elsewhere.",
      ja: "ターンを開始できるのはエディターだけです。ほかの場所で始めたターンは、エディターに伝わりません。",
    },
  },
  stop: { can: true },
  stopsAtAsk: false,
};

interface Attended {
  client?: ShoninClient;
  /** News is told in order. */
  told: Promise<unknown>;
  agent: string;
  folder: string | null;
}

export class Sessions {
  private readonly attended = new Map<string, Attended>();

  constructor(
    private readonly flags: BridgeFlags,
    private readonly stop: (session: string) => void,
  ) {}

  /** It resolves when the news has been told or has failed to arrive. */
  async tell({ session, folder, event }: Omit<TurnStep, "type">, agent: string): Promise<void> {
    const known = this.attended.get(session);
    // An editor opens sessions in which nothing is ever said.
    if (!known && (event.type === "started" || event.type === "ended")) return;
    const own = known ?? { told: Promise.resolve(), agent, folder };
    const atMs = performance.now();
    this.attended.delete(session);
    if (event.type !== "ended") this.attended.set(session, own);
    own.told = own.told.then(() => this.send(session, own, event, atMs)).catch(() => {});
    const [oldest] = this.attended.size > MOST_ATTENDED ? this.attended.keys() : [];
    if (oldest) void this.tell({ session: oldest, folder, event: { type: "ended" } }, agent);
    await own.told;
    if (event.type === "ended") own.client?.close();
  }

  /** For a session whose first sign is an ask. */
  notice(session: string, folder: string | null, agent: string): void {
    if (this.attended.has(session)) return;
    this.attended.set(session, { told: Promise.resolve(), agent, folder });
    void this.tell({ session, folder, event: { type: "started" } }, agent);
  }

  async endAll(): Promise<void> {
    const event = { type: "ended", died: true } as const;
    await Promise.all(
      [...this.attended].map(([session, own]) => this.tell({ session, folder: null, event }, own.agent)),
    );
  }

  private async send(session: string, own: Attended, event: TurnStep["event"], atMs: number): Promise<void> {
    const { agent, folder } = own;
    const { name: conversation = "", repo, branch } = folder ? await workplaceOf(folder) : {};
    const named = { agent, session, conversation };
    if (own.client?.connection !== "online") {
      own.client?.close();
      own.client = await this.connect(named, event.type !== "ended");
    }
    const news = { ...named, folder, repo, branch, event, agoMs: performance.now() - atMs };
    const { isUnattended } = await own.client.call("source.turn", news);
    if (isUnattended) await own.client.call("source.attend", { ...named, ...ABILITIES });
  }

  private async connect(
    named: { agent: string; session: string; conversation: string },
    mayStart: boolean,
  ): Promise<ShoninClient> {
    const { url, token } = await wayTo(this.flags, mayStart);
    const client = new ShoninClient({ url, identity: { token }, watch: false });
    const patience = setTimeout(() => client.close(), CONNECT_MS);
    await client.connect().finally(() => clearTimeout(patience));
    client.on("connection", (state) => {
      if (state === "online") client.call("source.attend", { ...named, ...ABILITIES }).catch(() => {});
    });
    client.on("source.order", ({ id, op }) => {
      if (op === "leave") return;
      if (op === "stop") this.stop(named.session);
      const error = op === "stop" ? undefined : ABILITIES.reply.note.en;
      client.call("source.carriedOut", { id, error }).catch(() => {});
    });
    return client;
  }
}
