import { ShoninError } from "../../protocol/errors.js";
import { ChatService, type ChatStatus } from "../../protocol/reach.js";
import type { OutletNeeds } from "../outlet.js";
import type { Board } from "./board.js";
import type { Connection, Slot } from "./connection.js";
import { connectNtfy } from "./ntfy/connect.js";
import { Posts } from "./posts.js";
import { type ChatSettings, readChatSettings, writeChatSettings } from "./settings.js";
import { connectTelegram } from "./telegram/connect.js";

/** Keeps the connections, the chats' credentials and chats.json in step. The file is the truth. */
export class Chats {
  private stored: ChatSettings | undefined;
  private readonly running = new Map<ChatService, { key: string; connection: Connection }>();
  private isStopped = false;

  constructor(private readonly needs: OutletNeeds) {
    needs.credentials.on("changed", (change) => change === "revoked" && this.dropRevoked());
  }

  /** A file that cannot be read throws each time that it is needed, and is never overwritten. */
  start(): ChatSettings {
    if (this.stored) return this.stored;
    this.stored = readChatSettings(this.needs.home);
    this.dropRevoked();
    this.apply();
    return this.stored;
  }

  slot<Name extends ChatService>(name: Name): Slot<NonNullable<ChatSettings[Name]>> {
    return {
      get: () => this.start()[name] ?? undefined,
      set: (settings) => this.save({ ...this.start(), [name]: settings }),
    };
  }

  require<Name extends ChatService>(name: Name): NonNullable<ChatSettings[Name]> {
    const settings = this.start()[name];
    if (!settings) throw new ShoninError("not_found", `${name} is not on. Run \`shonin reach ${name}\`.`);
    return settings;
  }

  names(): ChatService[] {
    return ChatService.options.filter((name) => this.start()[name]);
  }

  boards(): Board[] {
    return [...this.running.values()].flatMap(({ connection }) => connection.board ?? []);
  }

  /** Whether a chat relies on this bridge, or is about to be paired with it. */
  isBusy(): boolean {
    return [...this.running.values()].some(
      ({ connection }) => connection.board || connection.status().codeExpiresAt,
    );
  }

  statusOf(name: ChatService): ChatStatus {
    const { credential, onFinished, quietHours } = this.require(name);
    const { status, health } = this.connectionOf(name);
    const device = this.needs.credentials.get(credential ?? "");
    return {
      name,
      ...status(),
      device: device ? { id: device.id, name: device.name } : null,
      onFinished,
      quietHours,
      lastError: health.lastError,
    };
  }

  probe(name: ChatService): Promise<void> {
    const { health, probe, board } = this.connectionOf(name);
    return health.probe(probe, () => board?.isSending ?? false);
  }

  stop(): void {
    this.isStopped = true;
    for (const { connection } of this.running.values()) connection.health.end();
  }

  private connectionOf(name: ChatService): Connection {
    return (this.running.get(name) as { connection: Connection }).connection;
  }

  private save(settings: ChatSettings): void {
    if (this.isStopped) throw new ShoninError("bridge_unreachable");
    writeChatSettings(this.needs.home, settings);
    this.stored = settings;
    this.apply();
    this.needs.hub.broadcast("chats", {});
  }

  /** A revoked topic is known to somebody who should not know it, so it is forgotten. A bot is only unpaired. */
  private dropRevoked(): void {
    const isRevoked = (id: string | null | undefined): boolean =>
      Boolean(id && !this.needs.credentials.get(id));
    let { telegram, ntfy } = this.stored ?? {};
    if (telegram && isRevoked(telegram.credential))
      telegram = { ...telegram, credential: null, chat: null, repliesBy: null };
    if (telegram && isRevoked(telegram.repliesBy)) telegram = { ...telegram, repliesBy: null };
    if (isRevoked(ntfy?.credential)) ntfy = undefined;
    if (telegram !== this.stored?.telegram || ntfy !== this.stored?.ntfy) this.save({ telegram, ntfy });
  }

  private apply(): void {
    const { needs } = this;
    const { telegram, ntfy } = this.start();
    this.keep("telegram", telegram && [telegram.url, telegram.token, telegram.credential], () =>
      connectTelegram(needs, this.slot("telegram")),
    );
    this.keep("ntfy", ntfy && [ntfy.place], () => connectNtfy(needs, this.slot("ntfy")));
    Posts.keepOnly(
      needs.db,
      this.boards().map(({ place }) => place.id),
    );
    for (const { id, role } of needs.credentials.devices()) {
      const isLeftOver = role === "chat" && id !== telegram?.credential && id !== ntfy?.credential;
      if (isLeftOver && needs.credentials.get(id)) needs.credentials.revoke(id);
    }
  }

  /** A connection lasts for as long as `identity` stays the same. It reads its other settings as it needs them. */
  private keep(name: ChatService, identity: unknown[] | undefined, connect: () => Connection): void {
    const key = JSON.stringify(identity);
    const running = this.running.get(name);
    if (running && running.key === key) {
      running.connection.refresh();
      return;
    }
    running?.connection.health.end();
    this.running.delete(name);
    if (identity) this.running.set(name, { key, connection: connect() });
  }
}
