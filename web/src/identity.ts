// Who this browser is, and what it speaks. The service worker reads these too, so nothing here needs a window.
import { type DeviceIdentity, deviceKeyOf } from "./sdk.js";
import { load, save } from "./storage.js";

export type Language = "ja" | "en";

interface StoredIdentity {
  bridge: string;
  device: string;
  keys: CryptoKeyPair;
}

/** A claim, not a proof: only the bridge can say whether this key is still paired. */
export async function loadIdentity(): Promise<DeviceIdentity | null> {
  const stored = await load<StoredIdentity>("identity");
  if (!stored) return null;
  return { bridge: stored.bridge, device: stored.device, key: await deviceKeyOf(stored.keys) };
}

export function saveIdentity({ bridge, device }: DeviceIdentity, keys: CryptoKeyPair): Promise<void> {
  return save("identity", { bridge, device, keys } satisfies StoredIdentity);
}

/** The person's choice, or else the first of the browser's languages that the receiver speaks. */
export async function loadLanguage(): Promise<Language> {
  const chosen = await load<Language>("language").catch(() => undefined);
  const preferred = navigator.languages.find((tag) => /^(ja|en)\b/.test(tag));
  return chosen ?? (preferred?.startsWith("ja") ? "ja" : "en");
}

export function saveLanguage(language: Language): Promise<void> {
  return save("language", language);
}
