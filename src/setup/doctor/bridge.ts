// What the running bridge knows: its gateways, and whether its public address reaches it.
import type { Gateway } from "../../client/index.js";
import { packageVersion } from "../../home/paths.js";
import { messageOf } from "../../protocol/errors.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";
import { checkApprovals } from "./approvals.js";

const HEALTH_TIMEOUT_MS = 8000;

interface Health {
  version: string;
  bridge: string;
}

/** Throws with the reason if no bridge answers there. */
export async function healthAt(url: string): Promise<Health> {
  const reply = await fetch(new URL("/healthz", url), {
    signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS),
  }).catch((failure) => {
    throw new Error(messageOf(failure.cause ?? failure));
  });
  const health = await reply.json().catch(() => null);
  if (reply.ok && typeof health?.bridge === "string") return health;
  throw new Error(reply.ok ? "something else answers there" : `HTTP ${reply.status}`);
}

export async function checkAddresses(url: string, publicUrl: string | undefined): Promise<Finding[]> {
  const { version, bridge } = await healthAt(url);
  const restart = "Run `shonin service restart` on its host.";
  const running =
    version === packageVersion()
      ? ok("bridge", `The bridge ${version} runs at ${url}.`)
      : warning("bridge", `The bridge runs ${version}, and this command is ${packageVersion()}.`, restart);
  if (!publicUrl) return [running];

  const obstacle = await healthAt(publicUrl).then(
    (found) => found.bridge !== bridge && "another bridge answers there",
    messageOf,
  );
  const fix = `Have the proxy or tunnel forward it to ${url}, or correct it with \`shonin reach url URL\`.`;
  return [
    running,
    obstacle
      ? error("public-url", `${publicUrl} does not reach this bridge: ${obstacle}.`, fix)
      : ok("public-url", `${publicUrl} reaches this bridge.`),
  ];
}

/** `local` names the gateway whose files have been checked already. It must be linked. */
export function checkGateways(gateways: Gateway[], local: string | undefined): Finding[] {
  const look = 'Start its gateway. If it runs, look for "shonin is not linked" in Hermes\'s logs/errors.log.';
  const linked = gateways.filter((gateway) => gateway.linked);
  const findings = linked.flatMap((gateway) => checkLinked(gateway, gateway.name === local));
  if (local !== undefined && !linked.some(({ name }) => name === local)) {
    findings.push(error("plugin-linked", `The gateway "${local}" is not linked to the bridge.`, look));
  }
  for (const { name } of gateways.filter((gateway) => !gateway.linked && gateway.name !== local)) {
    findings.push(warning("plugin-linked", `The gateway "${name}" is no longer linked.`, look));
  }
  return findings;
}

function checkLinked(
  { name, plugin, hermes, runsApi, approvals, problems }: Gateway,
  local: boolean,
): Finding[] {
  const setup = "Run `shonin setup` on its host, then `hermes gateway restart`.";
  const findings = [
    plugin === null
      ? warning("plugin-linked", `"${name}" has no plugin, so only runs started here can ask.`, setup)
      : ok("plugin-linked", `The gateway "${name}" is linked: Hermes ${hermes}, plugin ${plugin}.`),
    ...problems.map((problem) =>
      error(
        "hermes-features",
        `"${name}": ${problem}`,
        plugin === null ? setup : "Update Shōnin, or use a tested Hermes: 0.19.0 to 0.22.2.",
      ),
    ),
    runsApi
      ? ok("api-server", `The API server of "${name}" is on.`)
      : warning(
          "api-server",
          `The bridge cannot use the API server of "${name}", so \`shonin run\` will fail. Asks still arrive.`,
          `${setup} Hermes needs aiohttp for it, and a bridge on another host needs --api-url. A profile that shares a gateway needs Hermes 0.21.5 or later, and an API_SERVER_KEY in its own .env.`,
        ),
  ];
  if (plugin !== null && plugin !== packageVersion()) {
    findings.push(
      warning("versions", `"${name}" runs plugin ${plugin}, and this is ${packageVersion()}.`, setup),
    );
  }
  if (approvals && !local) {
    findings.push(
      ...checkApprovals(approvals).map((each) => ({ ...each, message: `"${name}": ${each.message}` })),
    );
  }
  return findings;
}
