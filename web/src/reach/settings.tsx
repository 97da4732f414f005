import type { VNode } from "preact";
import type { ShoninClient } from "../sdk.js";
import { ChatSettings } from "./chat-settings.js";
import { PasskeySettings } from "./passkey-settings.js";
import { PushSettings } from "./push-settings.js";

/** The devices screen's part about notifications, chat apps and passkeys. */
export function ReachSettings({ client }: { client: ShoninClient }): VNode {
  return (
    <>
      <PushSettings client={client} />
      <ChatSettings client={client} />
      <PasskeySettings client={client} />
    </>
  );
}
