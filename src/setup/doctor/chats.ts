// Whether each chat service that is on can bring the person an ask.

import { existsSync } from "node:fs";
import { homeFiles } from "../../home/paths.js";
import { asHost } from "../../launch/as-host.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";
import type { ChatStatus } from "../../protocol/reach.js";

/** Only a bridge can try the services, so this starts one if a chat is on and none runs. */
export async function checkChats(home: string): Promise<Finding[]> {
  if (!existsSync(homeFiles(home).chats)) return [];
  return asHost(async (client) => {
    const chats = await client.call("reach.list", { probe: true });
    const failing = chats.flatMap(({ device, lastError }) => (device && lastError ? [device.id] : []));
    const canAnswer = (await client.call("devices.list", {})).some(({ id }) => !failing.includes(id));
    return chats.map((chat) => findingFor(chat, canAnswer));
  });
}

/** A chat that fails is an error if the person has nowhere else to answer. */
function findingFor({ name, device, replies, lastError }: ChatStatus, canAnswer: boolean): Finding {
  if (lastError) {
    const fix = `The bridge keeps trying, and sends what still waits. \`shonin reach off ${name}\` ends that.`;
    return (canAnswer ? warning : error)(name, `${name} does not work now. ${lastError}`, fix);
  }
  if (device) return ok(name, `${device.name} gets asks and can answer${replies ? " and reply" : ""}.`);
  if (name === "ntfy") return ok(name, "ntfy gets alerts. It has no buttons.");
  return warning(name, "Telegram is on, but no chat is paired.", "Run `shonin reach telegram`.");
}
