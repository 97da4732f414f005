import { messageOf, ShoninError } from "../../protocol/errors.js";
import type { OutletKind } from "../outlet.js";
import { checkQuietHours } from "../quiet-hours.js";
import { Chats } from "./chats.js";
import { turnNtfyOn } from "./ntfy/set-up.js";
import { turnTelegramOn } from "./telegram/set-up.js";

/** Telegram and ntfy. Each is one outlet while it is on. */
export const chatApps: OutletKind = (needs) => {
  const chats = new Chats(needs);
  return {
    outlets: () => chats.boards(),
    isBusy: () => chats.isBusy(),
    start() {
      try {
        chats.start();
      } catch (error) {
        needs.logger.error({ reason: messageOf(error) }, "no chat can be used");
      }
    },
    handlers: {
      "reach.telegram": (request) => turnTelegramOn(chats.slot("telegram"), request),
      "reach.ntfy": async (request) => {
        turnNtfyOn(needs, chats.slot("ntfy"), request);
        await chats.probe("ntfy");
        const { url, lastError } = chats.statusOf("ntfy");
        return { url, lastError };
      },
      "reach.list": async ({ probe }) => {
        if (probe) await Promise.all(chats.names().map((name) => chats.probe(name)));
        return chats.names().map((name) => chats.statusOf(name));
      },
      "reach.off": ({ name }) => {
        chats.slot(name).set(undefined);
        return {};
      },
      "reach.alerts": ({ name, ...choices }) => {
        if (choices.quietHours) checkQuietHours(choices.quietHours);
        chats.slot(name).set({ ...chats.require(name), ...choices });
        return chats.statusOf(name);
      },
      "reach.replies": ({ on }, { credential }) => {
        const settings = chats.require("telegram");
        if (on && credential.role !== "device")
          throw new ShoninError("forbidden", "Only a paired device can turn replies on.");
        if (on && !settings.chat) throw new ShoninError("not_found", "No Telegram chat is paired.");
        chats.slot("telegram").set({ ...settings, repliesBy: on ? credential.id : null });
        return chats.statusOf("telegram");
      },
    },
    stop: () => chats.stop(),
  };
};
