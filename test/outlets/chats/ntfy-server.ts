import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../../src/cli/demo/gateway.js";
import { removeFolder, scratchFolder, until } from "../../support/scratch.js";
import { ntfyProgram } from "./ntfy-program.mjs";

/** The real server on loopback, and what the phone's app would do with it. */
export class RealNtfy {
  url!: string;
  private readonly folder = scratchFolder();
  private child: ChildProcess | undefined;

  /** Called again after `stop`, it has the same port and messages. Unless told otherwise, it limits nobody. */
  async start(flags = ["--visitor-request-limit-exempt-hosts", "127.0.0.1"]) {
    this.url ??= `http://127.0.0.1:${await freePort()}`;
    const [config, cache] = ["server.yml", "cache.db"].map((name) => join(this.folder, name));
    writeFileSync(config, "{}");
    const address = ["--listen-http", new URL(this.url).host, "--base-url", this.url];
    this.child = spawn(
      ntfyProgram,
      ["serve", "--config", config, ...address, "--cache-file", cache, ...flags],
      {
        stdio: "ignore",
      },
    );
    await until(async () => (await fetch(`${this.url}/v1/health`)).ok, "ntfy");
    return this;
  }

  async stop() {
    if (this.child?.kill("SIGKILL")) await once(this.child, "exit");
  }

  async close() {
    await this.stop();
    removeFolder(this.folder);
  }

  /** All that the topic has been sent, oldest first. */
  async history(topicUrl) {
    const lines = (await (await fetch(`${topicUrl}/json?poll=1&since=all`)).text()).split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  /** Waits until the notification of this ask stands with such a title. */
  card(topicUrl, { id }, title = /^Needs/) {
    return until(async () => {
      const latest = (await this.history(topicUrl)).findLast((message) => message.sequence_id === id);
      return title.test(latest?.title) && latest;
    }, `the card ${title}`);
  }

  async press({ actions }, word) {
    const { url, method, body } = actions.find(({ label }) => label.includes(word));
    const { status } = await fetch(url, { method, body });
    if (status !== 200) throw new Error(`ntfy answered ${status}.`);
  }
}
