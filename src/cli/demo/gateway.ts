// A real Hermes gateway in a scratch home, driven by the scripted model.
import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { rootCertificates } from "node:tls";
import { stringify } from "yaml";
import { readIfPresent } from "../../home/files.js";
import { ShoninError } from "../../protocol/errors.js";
import { isPortFree } from "../../setup/api-server.js";
import { ensureHermes } from "./hermes-install.js";
import { CONTEXT_TOKENS, type ScriptedModel, startScriptedModel } from "./scripted-model.js";

const START_TIMEOUT_MS = 150_000;
const STOP_TIMEOUT_MS = 10_000;
/** Only these are inherited: a person's provider keys and bot tokens must not reach a scratch gateway. */
const INHERITED = /^(PATH|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|LD_LIBRARY_PATH|SHONIN_\w+)$/;

type Config = Record<string, unknown>;

export interface GatewayOptions {
  home: string;
  /** A virtual environment that holds Hermes. The official package is installed unless this is given. */
  venv?: string;
  /** Merged, at every depth, over the default `config.yaml`. */
  config?: Config;
  env?: NodeJS.ProcessEnv;
}

export class ScratchGateway {
  private child: ChildProcess | undefined;

  private constructor(
    readonly home: string,
    /** The folder in which the gateway and its tools run. */
    readonly workspace: string,
    /** The API server's address and key. */
    readonly url: string,
    readonly key: string,
    /** The gateway's environment, read at each start. `hermes` is on its PATH. */
    readonly env: NodeJS.ProcessEnv,
    readonly model: ScriptedModel,
    /** The path of the `hermes` executable. */
    readonly hermes: string,
  ) {}

  static async create({ home, venv, config = {}, env = {} }: GatewayOptions): Promise<ScratchGateway> {
    const bin = join(venv ?? (await ensureHermes()), "bin");
    const workspace = join(home, "workspace");
    const userHome = join(home, "user");
    for (const folder of [workspace, userHome]) mkdirSync(folder, { recursive: true });
    const model = await startScriptedModel();
    const port = await freePort();
    const key = randomBytes(24).toString("hex");
    const write = (name: string, text: string) => writeFileSync(join(home, name), text, { mode: 0o600 });
    write("config.yaml", stringify(merge(defaultConfig(model, workspace), config)));
    write(".env", `API_SERVER_ENABLED=true\nAPI_SERVER_KEY=${key}\nAPI_SERVER_PORT=${port}\n`);
    // Hermes fetches this catalogue unless it has a fresh copy with something in it.
    write("models_dev_cache.json", JSON.stringify({ scripted: { models: {} } }));
    // Hermes reads every trusted certificate for each HTTP client that it makes, which is most of a turn's time.
    write("one-root.pem", rootCertificates[0] ?? "");

    // Whatever else Hermes would fetch goes to the scripted model as a proxy, which refuses it.
    const proxy = new URL(model.url).origin;
    const environment = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
      PATH: `${bin}${delimiter}${process.env.PATH}`,
      HERMES_HOME: home,
      // With the person's own HOME, Hermes would take their gateway's service unit for this one's, and rewrite it.
      HOME: userHome,
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
      NO_PROXY: "127.0.0.1,127.0.0.2,localhost,::1",
      SSL_CERT_FILE: join(home, "one-root.pem"),
      PYTHONUNBUFFERED: "1",
      ...env,
    };
    const url = `http://127.0.0.1:${port}`;
    return new ScratchGateway(home, workspace, url, key, environment, model, join(bin, "hermes"));
  }

  /** Undefined unless the gateway is running. */
  get pid(): number | undefined {
    return this.child?.exitCode === null && this.child.signalCode === null ? this.child.pid : undefined;
  }

  /** Resolves once the API server answers. */
  async start(): Promise<this> {
    if (this.pid) return this;
    const log = openSync(join(this.home, "gateway.out"), "a");
    this.child = spawn(this.hermes, ["gateway", "run"], {
      cwd: this.workspace,
      env: this.env,
      stdio: ["ignore", log, log],
      detached: true,
    });
    closeSync(log);
    await once(this.child, "spawn");
    killWithUs(this.child);
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (this.pid && Date.now() < deadline) {
      if (await this.isHealthy()) return this;
      await sleep(100);
    }
    await this.stop("SIGKILL");
    throw new ShoninError("failed", `The Hermes gateway did not start:\n${this.output().slice(-3000)}`);
  }

  /** Signals the gateway alone, as a service manager or a crash would. It is killed if it lingers. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    const { child } = this;
    if (!child || !this.pid) return;
    const patience = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    child.kill(signal);
    await once(child, "exit");
    clearTimeout(patience);
  }

  /** Kills the gateway with its process group, and stops the model. The home folder is the caller's. */
  async close(): Promise<void> {
    if (this.pid && this.child) {
      process.kill(-this.pid, "SIGKILL");
      await once(this.child, "exit");
    }
    await this.model.close();
  }

  /** What the gateway has printed, then its log file, over all its starts. */
  output(): string {
    return ["gateway.out", "logs/agent.log"]
      .map((name) => readIfPresent(join(this.home, name)) ?? "")
      .join("");
  }

  private async isHealthy(): Promise<boolean> {
    const reply = await fetch(`${this.url}/health`, { signal: AbortSignal.timeout(5000) }).catch(() => null);
    await reply?.body?.cancel();
    return reply?.ok ?? false;
  }
}

/** The gateway has its own process group, and would outlive a `kill -9` of ours. Our end of the pipe does not. */
function killWithUs(gateway: ChildProcess): void {
  const watchdog = spawn("sh", ["-c", `read _; kill -9 -${gateway.pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  gateway.once("exit", () => watchdog.kill("SIGKILL"));
}

function defaultConfig(model: ScriptedModel, workspace: string): Config {
  return {
    model: {
      provider: "custom",
      default: "scripted",
      api_key: "none",
      context_length: CONTEXT_TOKENS,
      base_url: model.url,
    },
    agent: { environment_probe: false },
    approvals: { mode: "smart", timeout: 60 },
    terminal: { cwd: workspace },
    security: { tirith_enabled: false, allow_lazy_installs: false },
    model_catalog: { enabled: false },
  };
}

function merge(base: Config, changes: Config): Config {
  const isMap = (value: unknown): value is Config => value?.constructor === Object;
  const merged = { ...base };
  for (const [key, value] of Object.entries(changes)) {
    const old = base[key];
    merged[key] = isMap(old) && isMap(value) ? merge(old, value) : value;
  }
  return merged;
}

/** Below the range from which the system hands out ports, so that nothing else is given it before it is bound. */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < 100; tries++) {
    const port = randomInt(20_000, 32_000);
    if (await isPortFree(port)) return port;
  }
  throw new ShoninError("failed", "Cannot listen on any port of 127.0.0.1.");
}
