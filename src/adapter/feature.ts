import { ShoninError } from "../protocol/errors.js";
import type { GrantKeeper, Resumer } from "../queue/ports.js";
import { chatId, runId, splitId } from "../send_exec_approval/conversations.js";
import type { Credential } from "../server/credential.js";
import type { Feature } from "../server/feature.js";
import { Chats } from "./chats.js";
import { Gateways, type KnownGateway } from "./gateways.js";
import type { HermesNeeds } from "./needs.js";
import type { HermesApi } from "./runs/api.js";
import { connectDirect, type DirectHermes } from "./runs/direct.js";
import { type RunHost, Runs } from "./runs/runs.js";
import { hostOf } from "./session-hosts.js";

interface HermesFeature extends Feature {
  resumer: Resumer;
  /** Every Hermes home that may hold grants, linked or not. */
  grantKeepers(): GrantKeeper[];
}

/** Hermes: its gateways, their chats and their runs. */
export async function hermesFeature(needs: HermesNeeds, direct?: DirectHermes): Promise<HermesFeature> {
  const runs = new Runs(needs);
  const gateways = new Gateways(needs, runs);
  const chats = new Chats(needs, gateways);
  needs.sessions.addHosts(({ id, source }) => {
    const gateway = gateways.get(source.id);
    return gateway && hostOf(id, gateway, runs);
  });
  const plain = direct && (await connectDirect(needs, direct, gateways.announce));
  if (plain) {
    gateways.add(plain);
    runs.resume(plain.host);
  }

  return {
    resumer: chats,
    grantKeepers: () => gateways.grantKeepers(),
    sockets: { "/v1/link": gateways.endpoint },
    snapshot: () => ({ gateways: gateways.list(), runs: runs.list() }),
    // With no gateway to keep it up, a bridge stays for the devices that wait for the CLI's next ask.
    isBusy: () =>
      gateways.isInUse() ||
      (gateways.list().length === 0 &&
        needs.credentials.devices().some((each) => needs.hub.describe(each).online)),
    stop: () => {
      runs.stop();
      plain?.stop();
      gateways.stop();
    },
    handlers: {
      status: () => ({
        gateways: gateways.list(),
        runs: runs.list(),
        waiting: needs.queue.list().filter(({ ask }) => ask.state === "waiting").length,
      }),
      "chat.open": async ({ gateway, conversation }, { credential }) => {
        const { info } = await gateways.awaitLinked(gateway);
        return { conversation: chatId(info.id, conversation ?? ownChat(credential)) };
      },
      "chat.send": async ({ gateway, conversation, text }, { credential }) => {
        const linked = await gateways.awaitLinked(gateway);
        const chat = conversation ?? ownChat(credential);
        return { conversation: await chats.send(linked, chat, conversation ?? credential.name, text) };
      },
      "runs.start": async ({ gateway, text }) => {
        const { host, api } = runsApiOf(await gateways.awaitLinked(gateway));
        const run = await runs.start(host, api, text);
        return { runId: run, conversation: runId(host.id, run) };
      },
      "conversation.stop": async ({ conversation }) => {
        const { gateway, kind, name } = splitId(conversation);
        if (kind !== "chat" && !(kind === "run" && runs.has(name))) {
          throw new ShoninError("not_found", "Only a chat or a run of this bridge can be stopped here.");
        }
        const linked = gateways.linked(gateway);
        if (!linked) throw new ShoninError("source_offline");
        await (kind === "chat" ? chats.stop(linked, name) : runsApiOf(linked).api.stop(name));
        return {};
      },
    },
  };
}

function ownChat(device: Credential): string {
  return device.id;
}

function runsApiOf(gateway: KnownGateway): { host: RunHost; api: HermesApi } {
  const host = "host" in gateway ? gateway.host : gateway;
  if (host.api) return { host, api: host.api };
  throw new ShoninError(
    "no_gateway",
    "This gateway's API server is off, or out of the bridge's reach. Run `shonin doctor` on its host.",
  );
}
