import { chatApps } from "./chats/kind.js";
import type { OutletKind } from "./outlet.js";
import { webPush } from "./web-push/kind.js";

export const OUTLET_KINDS: OutletKind[] = [webPush, chatApps];
