import type { Bilingual } from "../protocol/card.js";
import { ShoninError } from "../protocol/errors.js";
import type { SessionHost } from "../queue/sessions.js";
import { splitId } from "../send_exec_approval/conversations.js";
import { PluginGateway } from "./gateway.js";
import type { KnownGateway } from "./gateways.js";
import type { Runs } from "./runs/runs.js";

const NEEDS_PLUGIN: Bilingual = {
  en: "Only the plugin can continue a run. Run `shonin setup --no-asks-only` on Hermes's host, then restart the gateway.",
  ja: "実行を続けられるのはプラグインだけです。Hermes のホストで `shonin setup --no-asks-only` を実行し、ゲートウェイを再起動してください。",
};

/** The way to one of a gateway's sessions: through the plugin, or for a run that we follow, through Hermes's API. */
export function hostOf(session: string, gateway: KnownGateway, runs: Runs): SessionHost | undefined {
  const plugin = gateway instanceof PluginGateway ? gateway : undefined;
  const byPlugin = plugin?.hostOf(session);
  const { kind, name: run } = splitId(session);
  const { api } = "host" in gateway ? gateway.host : gateway;
  if (kind !== "run" || !api || !gateway.info.linked || !runs.has(run)) return byPlugin;
  if (plugin?.tellsTurns && !runs.isUnderWay(run)) return byPlugin;
  const note = plugin?.tellsTurns ? undefined : NEEDS_PLUGIN;
  return {
    abilities: { reply: { can: !note, note }, stop: { can: true } },
    reply: () => Promise.reject(new ShoninError("not_possible", note?.en)),
    ...byPlugin,
    // Only then does Hermes give the run itself as stopped.
    stop: () => api.stop(run),
  };
}
