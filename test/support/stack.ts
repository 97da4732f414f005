import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { freePort, ScratchGateway } from "../../src/cli/demo/gateway.js";
import type { ShoninClient } from "../../src/client/index.js";
import { writeAtomically } from "../../src/home/files.js";
import { applySetup } from "../../src/setup/setup.js";
import { TestBridge } from "./bridge.js";
import { venv } from "./hermes.js";
import { removeFolder, scratchFolder, until } from "./scratch.js";

let serial = 0;

/** The real gateway with the plugin set up, its bridge, and one paired device. Share one in each test file. */
export class Stack {
  readonly bridge = new TestBridge();
  gateway!: ScratchGateway;
  phone!: ShoninClient;

  /**
   * `config` is merged into Hermes's; `setup` is given to `applySetup`; `prepare(stack)` runs before the
   * gateway starts. With `serve` (flags) the bridge is run by hand; otherwise the plugin starts it.
   */
  static async start({
    config = {},
    env = {},
    setup = {},
    serve = undefined,
    prepare = undefined,
  }: any = {}) {
    const stack = new Stack();
    try {
      const approvals = { timeout: 120, ...config.approvals };
      stack.gateway = await ScratchGateway.create({
        home: scratchFolder(),
        venv,
        config: { ...config, approvals },
        env,
      });
      const homes = { hermesHome: stack.gateway.home, shoninHome: stack.bridge.home };
      await applySetup({ ...homes, port: await freePort(), keepTimeout: true, ...setup });
      if (serve) await stack.bridge.serve(serve);
      await prepare?.(stack);
      await stack.gateway.start();
      await until(() => stack.bridge.url, "the bridge");
      stack.phone = await stack.bridge.device("phone");
      await stack.linked();
      return stack;
    } catch (error) {
      console.error(stack.gateway?.output().slice(-4000));
      await stack.close();
      throw error;
    }
  }

  linked() {
    return until(
      async () => (await this.phone.call("status", {})).gateways.some(({ linked }) => linked),
      "the link",
    );
  }

  /** A new folder in the workspace, and a command that Hermes asks about, which deletes it. */
  target(name = "t") {
    const path = join(this.gateway.workspace, `${name}${++serial}x`);
    mkdirSync(path);
    return { path, command: `rm -rf ${path}`, exists: () => existsSync(path) };
  }

  /** Starts a turn, as a new chat or as a run, and gives its conversation's id. */
  async begin(path: "chat" | "run", text, chat = `chat${++serial}`) {
    const started = await (path === "chat"
      ? this.phone.call("chat.send", { text, conversation: chat })
      : this.phone.call("runs.start", { text }));
    return started.conversation;
  }

  /** The waiting ask whose `shown` holds this text, or whose conversation has this id. */
  ask(text) {
    const matches = (ask) =>
      ask.state === "waiting" && (ask.shown.includes(text) || ask.conversation.id === text);
    return until(
      () => this.phone.connection === "online" && this.phone.asks.find(matches),
      `an ask for ${text}`,
    ).catch((error) => {
      console.error(this.gateway.output().slice(-6000));
      throw error;
    });
  }

  /** The ask once it is in the log. */
  closed({ id }) {
    return until(async () => {
      const ask = await this.phone.call("asks.get", { id });
      return ask.settledAt && ask;
    }, `ask ${id} to close`);
  }

  /** The newest log row that holds this text, once there is one. */
  logged(text) {
    return until(
      async () => (await this.phone.call("log.list", { text })).asks.at(-1),
      `a log row for ${text}`,
    );
  }

  /** Waits until the conversation has ended this many turns, and gives all that the agent replied. */
  async finished(conversation, turns = 1) {
    const activity = await until(async () => {
      const all = await this.phone.call("conversation.activity", { conversation });
      return all.filter(({ kind }) => kind.startsWith("turn_")).length >= turns && all;
    }, `the turn in ${conversation} to end`);
    return activity.flatMap(({ kind, text }) => (kind === "reply" ? [text] : [])).join("\n");
  }

  /** The session with this id, or with this text in its task, once it is in this state. */
  session(idOrTask, state) {
    let found;
    return until(async () => {
      const all = await this.phone.call("sessions.list", {});
      found = all.find(({ id, task }) => id === idOrTask || task?.includes(idOrTask));
      return found?.state === state && found;
    }).catch(() => {
      console.error(this.gateway.output().slice(-6000));
      throw new Error(`The session ${idOrTask} never was ${state}: ${JSON.stringify(found)}`);
    });
  }

  /** Denies whatever still waits. The device's own list may lag behind the bridge's. */
  async denyAll() {
    for (const ask of await this.phone.call("asks.list", {})) {
      if (ask.state === "waiting") await this.phone.decide(ask, { choice: "deny" });
    }
  }

  /** Changes one setting in Hermes's config.yaml, which it reads anew for each ask. */
  configure(path: string[], value) {
    const file = join(this.gateway.home, "config.yaml");
    const config = parseDocument(readFileSync(file, "utf8"));
    config.setIn(path, value);
    writeAtomically(file, String(config));
  }

  /** Calls Hermes's API as some other client would. */
  async api(method, path, body?) {
    const headers = { authorization: `Bearer ${this.gateway.key}`, "content-type": "application/json" };
    return fetch(`${this.gateway.url}${path}`, { method, headers, body: body && JSON.stringify(body) });
  }

  async close() {
    await this.gateway?.close();
    await this.bridge.close();
    if (this.gateway) removeFolder(this.gateway.home);
  }
}
