import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { DirectHermes } from "../../adapter/runs/direct.js";
import { ACP_AGENTS } from "../../agents/profiles/acp.js";
import { PROFILES } from "../../agents/profiles/index.js";
import { keepHeapSmall } from "../../bridge/engine.js";
import { readIfPresent } from "../../home/files.js";
import { shoninHome } from "../../home/paths.js";
import { ShoninError } from "../../protocol/errors.js";
import { define, wholeNumber } from "../define.js";
import { type JsonOption, print } from "../output.js";

interface ServeOptions extends JsonOption {
  port?: number;
  host?: string;
  publicUrl?: string;
  lan?: boolean;
  tlsCert?: string;
  tlsKey?: string;
  httpsPort?: number;
  hermesUrl?: string;
  hermesKeyFile?: string;
  hermesTimeout: number;
  managed?: boolean;
  stay?: boolean;
  service?: boolean;
}

export function addBridgeCommands(program: Command): void {
  define(program, "serve", "Run the bridge.", "shonin serve --port 7437")
    .option("--port <n>", "the port for plain HTTP", wholeNumber(0, 65_535))
    .option("--host <address>", "the address to listen on, if not loopback")
    .option("--public-url <url>", "the HTTPS address that a proxy or tunnel gives this bridge")
    .option("--lan", "also serve HTTPS on the local network, with a self-signed certificate")
    .option("--tls-cert <file>", "also serve HTTPS, with this certificate")
    .option("--tls-key <file>", "the certificate's private key")
    .option("--https-port <n>", "the port for --lan or --tls-cert", wholeNumber(0, 65_535))
    .option("--hermes-url <url>", "use a Hermes that has no plugin, through its API server")
    .option("--hermes-key-file <file>", "a file that holds its API_SERVER_KEY")
    .option("--hermes-timeout <seconds>", "its approvals.timeout", wholeNumber(1, 30 * 86_400), 60)
    .addOption(new Option("--managed", "log to a file, and exit when no longer needed").hideHelp())
    .addOption(new Option("--stay", "with --managed, do not exit").hideHelp())
    .addOption(new Option("--service", "log to a file, and take over from a --managed bridge").hideHelp())
    .action(serve);

  define(
    program,
    "backup <file>",
    "Copy the database as of one moment, while the bridge runs.",
    "shonin backup shonin.bak",
  ).action(async (file: string, options: JsonOption) => {
    const { backUp } = await import("../../store/backup.js");
    backUp(shoninHome(), resolve(file));
    print(options, { file: resolve(file) }, () => `Copied to ${resolve(file)}.`);
  });
}

async function serve(options: ServeOptions): Promise<void> {
  const {
    port,
    host,
    publicUrl,
    lan,
    tlsCert,
    tlsKey,
    httpsPort,
    managed = false,
    stay = false,
    service = false,
  } = options;
  if (!tlsCert !== !tlsKey) throw new ShoninError("usage", "--tls-cert and --tls-key go together.");
  const hermes = directHermes(options);
  const tls = tlsCert && tlsKey ? { certFile: resolve(tlsCert), keyFile: resolve(tlsKey) } : undefined;
  const flags = Object.entries({ port, host, publicUrl, lan, tls, httpsPort }).filter(
    ([, value]) => value !== undefined,
  );
  keepHeapSmall();
  const { checkSettings, readSettings } = await import("../../home/settings.js");
  const { runBridge } = await import("../../bridge/run.js");
  const home = shoninHome();
  const settings = checkSettings({ ...readSettings(home), ...Object.fromEntries(flags) }, "The flags");
  if (service) await takeOver(home);
  const manner = {
    logsToFile: managed || service,
    leavesWhenIdle: managed && !stay,
    started: { flags: process.argv.slice(3), folder: process.cwd() },
  };
  const { serveShortcut } = await import("../../agents/shortcut/server.js");
  await runBridge(
    { home, settings, hermes, agents: [...PROFILES, ...ACP_AGENTS], ...manner },
    ({ localUrl, publicUrl }) => {
      const stop = serveShortcut(home, localUrl);
      print(
        options,
        { url: localUrl, publicUrl },
        () => `Serving at ${publicUrl}. Pair a device with \`shonin pair\`.`,
      );
      return stop;
    },
  );
  // Requests to Hermes or a push service that are still under way are of no more use.
  process.exit();
}

/** A hook or a gateway may have started a bridge while the service was down. */
async function takeOver(home: string): Promise<void> {
  const { runningBridge, stopBridge } = await import("../../launch/running.js");
  const running = await runningBridge(home);
  if (running?.mode === "background") await stopBridge(home, running);
}

function directHermes({
  hermesUrl: url,
  hermesKeyFile: file,
  hermesTimeout,
}: ServeOptions): DirectHermes | undefined {
  if (!url && !file) return undefined;
  if (!url || !file) throw new ShoninError("usage", "--hermes-url and --hermes-key-file go together.");
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new ShoninError("usage", "--hermes-url needs an http(s) URL.");
  const key = readIfPresent(file)?.trim();
  if (!key || !/^[!-~]+$/.test(key))
    throw new ShoninError("failed", `${file} must exist and hold only Hermes's API_SERVER_KEY.`);
  return { url, key, timeoutSeconds: hermesTimeout };
}
