import type { ShoninClient } from "../../client/client.js";
import { messageOf } from "../../protocol/errors.js";
import type { Order } from "../../protocol/source-sessions.js";
import type { Control } from "../profile.js";

/** Carries out a device's reply or stop, and tells the bridge how that went. */
export async function carryOut(
  { id, op, text = "" }: Order,
  control: Control,
  client: ShoninClient,
  afterReply?: () => unknown,
): Promise<void> {
  let error: string | undefined;
  try {
    if (op === "reply" && control.reply) await control.reply(text).then(afterReply);
    else if (op === "stop" && control.stop) await control.stop();
    else error = "This agent cannot do that.";
  } catch (cause) {
    error = messageOf(cause).slice(0, 1000);
  }
  await client.call("source.carriedOut", { id, error });
}
