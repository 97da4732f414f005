import type { Ask } from "../protocol/ask.js";
import { ShoninError } from "../protocol/errors.js";
import type { Resumer } from "../queue/ports.js";
import { chatId, splitId } from "../send_exec_approval/conversations.js";
import { PluginGateway } from "./gateway.js";
import type { Gateways, KnownGateway } from "./gateways.js";
import type { HermesNeeds } from "./needs.js";

const RETRY_TEXT =
  "[shonin retry] Your last tool call went unanswered. The user has now approved exactly that call, once. " +
  "Make it again with the same arguments, then carry on.";

/** Turns on our own chat platform. */
export class Chats implements Resumer {
  constructor(
    private readonly needs: Pick<HermesNeeds, "queue" | "activity">,
    private readonly gateways: Gateways,
  ) {}

  async send(known: KnownGateway, chat: string, chatName: string, text: string): Promise<string> {
    const gateway = withPlugin(known);
    const conversation = chatId(gateway.id, chat);
    if (/^\s*\/stop\s*$/i.test(text)) {
      await this.stop(gateway, chat);
      return conversation;
    }
    this.refuseIfWaiting(gateway.id, conversation);
    // The plugin checks again, since it may know of an ask that has not arrived here yet.
    await gateway.request({ op: "send", chat, chatName, text });
    this.needs.activity.add(conversation, "said", text);
    return conversation;
  }

  async stop(gateway: KnownGateway, chat: string): Promise<void> {
    await withPlugin(gateway).request({ op: "stop", chat });
  }

  hasMovedOn(ask: Ask): boolean {
    return this.needs.activity.hasMovedOn(ask.conversation.id, ask.settledAt ?? "");
  }

  check(ask: Ask): void {
    if (!this.gateways.linked(ask.source.id)) throw new ShoninError("source_offline");
    this.refuseIfWaiting(ask.source.id, ask.conversation.id);
  }

  async resume(ask: Ask): Promise<void> {
    const gateway = await this.gateways.awaitLinked(ask.source.id);
    await this.send(gateway, splitId(ask.conversation.id).name, "", RETRY_TEXT);
  }

  private refuseIfWaiting(gateway: string, conversation: string): void {
    const waiting = this.needs.queue.list(gateway).find(({ ask }) => ask.conversation.id === conversation);
    if (waiting) throw new ShoninError("ask_waiting", undefined, { ask: waiting.ask });
  }
}

function withPlugin(gateway: KnownGateway): PluginGateway {
  if (gateway instanceof PluginGateway) return gateway;
  throw new ShoninError("no_gateway", "Chat needs the plugin, which this Hermes lacks. Start a run instead.");
}
