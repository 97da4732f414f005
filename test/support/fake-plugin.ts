import { randomUUID } from "node:crypto";
import { once } from "node:events";
import WebSocket from "ws";
import { until } from "./scratch.js";

/** The plugin's end of the link, over a real socket, saying whatever a test wants it to. */
export class FakePlugin {
  readonly received: any[] = [];
  /** What it says that Hermes holds. */
  readonly grants: any[] = [];
  private constructor(readonly socket: WebSocket) {
    socket.on("message", (data) => {
      const frame = JSON.parse(String(data));
      if (frame.request?.op === "grants") this.send({ type: "reply", id: frame.id, result: this.grants });
      else this.received.push(frame);
    });
  }

  static async open(url, token) {
    const socket = new WebSocket(`${url}/v1/link`, { headers: { authorization: `Bearer ${token}` } });
    const plugin = new FakePlugin(socket);
    await once(socket, "open");
    return plugin;
  }

  /** Says hello, reports `replay`, and says that this was all. */
  static async link(bridge, { replay = [], token = bridge.token("source"), ...hello }: any = {}) {
    const plugin = await FakePlugin.open(bridge.url, token);
    plugin.send(helloFrame(hello), ...replay, { type: "synced" });
    await plugin.flush();
    return plugin;
  }

  send(...frames) {
    for (const frame of frames) this.socket.send(JSON.stringify(frame));
  }

  /** Resolves once the bridge has handled everything sent so far. */
  async flush() {
    const key = randomUUID();
    this.send({ type: "ended", key, ending: { how: "timeout" } });
    await this.next("ack", key);
  }

  next(type, key) {
    const index = () => this.received.findIndex((frame) => frame.type === type && frame.key === key);
    return until(() => index() >= 0 && this.received.splice(index(), 1)[0], `${type} for ${key}`);
  }

  /** Waits for the decision on this ask, and confirms it. */
  async confirm(key) {
    const { choice, decision } = await this.next("decide", key);
    this.send({ type: "ended", key, ending: { how: "answered", choice, decision } });
  }
}

export function helloFrame(overrides = {}) {
  const names = {
    instance: "home",
    boot: "1",
    host: "host",
    profile: "default",
    plugin: "0",
    hermes: "0.19.0",
  };
  const rest = { api: null, approvals: null, answerEverywhere: false, problems: [] };
  return { type: "hello", protocol: 1, now: Date.now() / 1000, ...names, ...rest, ...overrides };
}

export function reportFrame(
  command = "rm -rf a",
  { call = {}, origin = {}, subject = {}, ...overrides }: any = {},
) {
  const at = Date.now() / 1000;
  return {
    type: "ask",
    key: randomUUID(),
    origin: {
      platform: "shonin",
      session: "s",
      sessionId: "1",
      chat: "c",
      chatName: "",
      subagent: false,
      ...origin,
    },
    at,
    deadline: at + 600,
    via: ["hook"],
    subject: {
      call: { tool: "terminal", arguments: { command }, folder: "/home/user", ...call },
      classes: ["recursive delete"],
      queue: "s",
      allowPermanent: true,
      onceOnly: false,
      ...subject,
    },
    deciding: false,
    ending: null,
    ...overrides,
  };
}
