import { readFileSync } from "node:fs";
import { freePort } from "../../src/cli/demo/gateway.js";
import { deviceKeyOf, generateKeyPair, HttpClient, pair, ShoninClient } from "../../src/client/index.js";
import { readAddress } from "../../src/home/address.js";
import { homeFiles } from "../../src/home/paths.js";
import { runCli, spawnCli } from "./cli.js";
import { removeFolder, scratchFolder, until } from "./scratch.js";

/** A SHONIN_HOME, and whichever bridge process runs in it. */
export class TestBridge {
  served: ReturnType<typeof spawnCli> | undefined;
  private port: number | undefined;
  private readonly clients: ShoninClient[] = [];

  constructor(readonly home = scratchFolder()) {}

  /** Runs `shonin serve` on a free port. Called again after a kill, it takes the same port. */
  async serve(flags: string[] = [], options = {}) {
    this.port ??= await freePort();
    const served = spawnCli(this.home, ["serve", "--json", "--port", `${this.port}`, ...flags], options);
    this.served = served;
    await until(() => served.output.stdout || served.child.exitCode !== null, "the bridge");
    if (!served.output.stdout.startsWith('{"url"')) {
      await served.exited;
      throw new Error(served.output.stdout + served.output.stderr);
    }
    return this;
  }

  get url() {
    return this.address().url;
  }

  get pid() {
    return this.address().pid;
  }

  token(role: "host" | "source") {
    return readFileSync(homeFiles(this.home)[`${role}Token`], "utf8").trim();
  }

  host() {
    return new HttpClient(this.url, { token: this.token("host") });
  }

  cli(...args: string[]) {
    return runCli(this.home, args);
  }

  /** Pairs the command line of this home. */
  async login() {
    const { code } = await this.host().call("pairing.offer", {});
    const result = await this.cli("login", code, "--name", "terminal");
    if (result.code !== 0) throw new Error(result.stderr);
  }

  async newIdentity(name = "phone") {
    const { code } = await this.host().call("pairing.offer", {});
    return pair(this.url, code, name, await deviceKeyOf(await generateKeyPair()));
  }

  /** A newly paired device, online and watching. It reconnects by itself. */
  async device(name = "phone") {
    return this.connect(await this.newIdentity(name));
  }

  connect(identity, options = {}) {
    const client = new ShoninClient({ url: () => this.url, identity, ...options });
    this.clients.push(client);
    return client.connect();
  }

  async kill(signal: NodeJS.Signals = "SIGKILL") {
    const pid = readAddress(this.home)?.pid;
    if (!pid) return;
    process.kill(pid, signal);
    if (pid === this.served?.child.pid) await this.served.exited;
    else await until(() => readAddress(this.home)?.pid !== pid, "the bridge to end");
  }

  async close() {
    for (const client of this.clients) client.close();
    // An agent's last hooks may still be starting a bridge. Without the settings, no later one does.
    await until(async () => {
      removeFolder(homeFiles(this.home).settings);
      await this.kill("SIGTERM");
      removeFolder(this.home);
      return true;
    }, "the home to be removed");
  }

  private address() {
    const address = readAddress(this.home);
    if (!address) throw new Error("No bridge is running.");
    return address;
  }
}
