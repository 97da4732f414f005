// How this browser becomes a paired device, and how it resumes as one.

import { signal } from "@preact/signals";
import { loadIdentity, saveIdentity } from "../identity.js";
import { t } from "../language.js";
import { startReach } from "../reach/index.js";
import {
  type DeviceIdentity,
  deviceKeyOf,
  generateKeyPair,
  normaliseCode,
  pair,
  ShoninError,
} from "../sdk.js";
import { client, connect } from "../state/bridge.js";
import { followAmendments } from "../state/decisions.js";
import { followPairings } from "../state/news.js";
import { go, goHome } from "../state/route.js";
import { followRules } from "../state/rules.js";
import { forget, load, save } from "../storage.js";

/** A code that is being spent. Its key is kept with it, since only the same key may send it twice. */
interface Attempt {
  code: string;
  keys: CryptoKeyPair;
  startedAt: number;
  /** False while an iPhone's owner has yet to choose between the browser and the installed app. */
  confirmed: boolean;
}

type Joining =
  | { step: "starting" | "joined" }
  | { step: "code" | "spending"; error?: unknown }
  | { step: "install"; code: string };

export const joining = signal<Joining>({ step: "starting" });

/** No code outlives this, so neither does an attempt. */
const CODE_MS = 10 * 60_000;
const RETRY_MS = 3000;
let current: Attempt | undefined;
/** The device as which this tab last tried to connect. Any other in storage was paired by another tab since. */
let tried: string | undefined;

/** The tabs of one browser share one key, so they take turns at making it and at spending a code. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
  return navigator.locks ? navigator.locks.request("pairing", work) : work();
}

const otherTabs = new BroadcastChannel("paired");
otherTabs.onmessage = () => {
  if (client?.connection !== "online" && joining.value.step !== "spending") void resume();
};

const isApple =
  /iPhone|iPad/.test(navigator.userAgent) ||
  (/Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1);
const isInstalled = matchMedia("(display-mode: standalone)").matches;

function fail(error: unknown): void {
  joining.value = { step: "code", error };
}

/** Run at every load, and for every pairing link. A browser that is still paired does not spend the link's code. */
export async function resume(linkCode?: string): Promise<void> {
  if (!isSecureContext) {
    return fail(
      t(
        "A browser can make its key only over HTTPS. Run “shonin init” on the bridge's machine, pick an HTTPS address, and open the link that it gives.",
        "ブラウザの鍵は HTTPS でしか作れません。ブリッジのあるマシンで「shonin init」を実行して HTTPS のアドレスを選び、そのリンクを開いてください。",
      ),
    );
  }
  try {
    const isForDevices = location.hash.endsWith("&devices");
    if (linkCode) await inTurn(() => begin(linkCode, isInstalled || !isApple));
    else current = await load<Attempt>("pairing");
    // The code leaves the address bar only once it is in storage, so a reload at any moment keeps it.
    if (linkCode !== undefined) goHome();
    if (isForDevices) go("devices");
    const identity = await loadIdentity();
    if (identity && (await join(identity))) return await drop();
    await spend();
  } catch (error) {
    fail(error);
  }
}

export async function enterCode(code: string): Promise<void> {
  await inTurn(() => begin(code, true))
    .then(spend)
    .catch(fail);
}

async function begin(code: string, confirmed: boolean): Promise<void> {
  const earlier = await load<Attempt>("pairing");
  const attempt =
    earlier && normaliseCode(earlier.code) === normaliseCode(code)
      ? earlier
      : { code, keys: await generateKeyPair(), startedAt: Date.now() };
  await save("pairing", { ...attempt, confirmed });
  // Some iPhones fail to store a key. Using the copy that was read back finds that out before the code is spent.
  current = await load<Attempt>("pairing");
}

async function drop(): Promise<void> {
  current = undefined;
  await forget("pairing");
}

async function spend(): Promise<void> {
  const attempt = current;
  if (!attempt || Date.now() - attempt.startedAt > CODE_MS) {
    await drop();
    return fail(attempt && new ShoninError("invalid_code"));
  }
  if (!attempt.confirmed) {
    joining.value = { step: "install", code: attempt.code };
    return;
  }
  if (joining.value.step !== "spending") joining.value = { step: "spending" };
  try {
    const identity = await inTurn(() => redeem(attempt));
    await drop();
    await join(identity);
  } catch (error) {
    if (current !== attempt) return;
    if (error instanceof ShoninError && error.code === "bridge_unreachable") {
      joining.value = { step: "spending", error };
      setTimeout(() => current === attempt && spend().catch(fail), RETRY_MS);
    } else {
      await drop();
      fail(error);
    }
  }
}

async function redeem({ code, keys }: Attempt): Promise<DeviceIdentity> {
  const stored = await loadIdentity();
  if (stored && stored.device !== tried) return stored;
  const identity = await pair(location.origin, code, deviceName(), await deviceKeyOf(keys));
  await saveIdentity(identity, keys);
  otherTabs.postMessage(null);
  return identity;
}

/** Resolves once the bridge has accepted or refused the key. */
async function join(identity: DeviceIdentity): Promise<boolean> {
  tried = identity.device;
  if (client?.connection !== "online") {
    followPairings(connect(identity));
    followAmendments();
    followRules();
    startReach(client);
  }
  joining.value = { step: "joined" };
  return client.connect().then(
    () => true,
    () => false,
  );
}

function deviceName(): string {
  const first = (names: Record<string, RegExp>): string | undefined =>
    Object.keys(names).find((name) => names[name]?.test(navigator.userAgent));
  const device = first({
    iPhone: /iPhone/,
    iPad: /iPad/,
    Android: /Android/,
    Mac: /Macintosh/,
    Windows: /Windows/,
    Chromebook: /CrOS/,
    Linux: /Linux/,
  });
  const browser = isInstalled
    ? "Shōnin"
    : first({ Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrom|CriOS/, Safari: /Safari/ });
  return [device, browser].filter(Boolean).join(" ") || "Browser";
}
