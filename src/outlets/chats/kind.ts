import { ShoninError } from "../../protocol/errors.js";
import type { OutletKind } from "../outlet.js";

function refuse(): never {
  throw new ShoninError("not_possible", "This build cannot turn a chat service on.");
}

export const chats: OutletKind = () => ({
  outlets: () => [],
  handlers: {
    "reach.list": () => [],
    "reach.off": () => ({}),
    "reach.telegram": refuse,
    "reach.ntfy": refuse,
    "reach.replies": refuse,
  },
});
