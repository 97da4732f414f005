import { randomBytes } from "node:crypto";
import type { ParsedParams } from "../../../protocol/catalogue.js";
import type { OutletNeeds } from "../../outlet.js";
import { DEFAULT_CHOICES, type Slot, withoutSlash } from "../connection.js";
import type { NtfySettings } from "../settings.js";

const PUBLIC_SERVER = "https://ntfy.sh";

/** A topic's name is all that guards it. */
const newTopic = (): string => randomBytes(16).toString("hex");

export function turnNtfyOn(
  { credentials }: OutletNeeds,
  slot: Slot<NtfySettings>,
  { server, topic: chosen, buttons, language }: ParsedParams<"reach.ntfy">,
): void {
  const before = slot.get();
  const url = withoutSlash(server ?? before?.url ?? PUBLIC_SERVER);
  // One server must not learn the topic that was used at another.
  const kept = before?.url === url ? before.topic : undefined;
  const topic = chosen ?? kept ?? `shonin-${newTopic()}`;
  if (before && topic === kept && buttons === (before.credential !== null)) {
    slot.set({ ...before, language });
    return;
  }
  const credential = buttons ? credentials.admitChat("ntfy", `ntfy (${new URL(url).host})`).id : null;
  const place = `ntfy-${randomBytes(6).toString("hex")}`;
  slot.set({
    ...DEFAULT_CHOICES,
    ...before,
    url,
    topic,
    language,
    credential,
    place,
    answerTopic: newTopic(),
  });
}
