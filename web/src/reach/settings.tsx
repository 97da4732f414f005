import type { VNode } from "preact";
import type { ShoninClient } from "../sdk.js";
import { PasskeySettings } from "./passkey-settings.js";
import { PushSettings } from "./push-settings.js";

/** The devices screen's part about notifications and passkeys. */
export function ReachSettings({ client }: { client: ShoninClient }): VNode {
  return (
    <>
      <PushSettings client={client} />
      <PasskeySettings client={client} />
    </>
  );
}
