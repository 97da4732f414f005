// How the receiver is connected: a lamp that is always there, and a banner when that needs explaining.

import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "./language.js";
import { connection, gateways, me, online } from "./state/bridge.js";
import { newcomer } from "./state/news.js";
import { linkTo } from "./state/route.js";
import { ruleBook } from "./state/rules.js";
import { Marked } from "./ui/text.js";

/** The reconnection on every return to the app is over well within this, and needs no banner. */
const PATIENCE_MS = 1500;

const hasNetwork = signal(navigator.onLine);
for (const event of ["online", "offline"]) {
  addEventListener(event, () => {
    hasNetwork.value = navigator.onLine;
  });
}

/** Together these outlast the socket's longest pause between two tries, so a bridge that has just returned is no sign. */
const PROBES = 3;
const PROBE_EVERY_MS = 2000;

/** How many times running the bridge has answered a plain request while the socket stayed down. */
const answersWithoutSocket = signal(0);

function watchForBlockedSocket(): () => void {
  const stop = new AbortController();
  const timer = setInterval(async () => {
    const answers = await fetch("/healthz", { cache: "no-store", signal: stop.signal })
      .then(async (reply) => (await reply.json()).ok === true)
      .catch(() => false);
    answersWithoutSocket.value = answers ? answersWithoutSocket.value + 1 : 0;
  }, PROBE_EVERY_MS);
  return () => {
    clearInterval(timer);
    stop.abort();
    answersWithoutSocket.value = 0;
  };
}

function condition(): { label: string; explanation?: string } {
  if (!online.value && !hasNetwork.value) {
    return {
      label: t("Offline", "オフライン"),
      explanation: t(
        "This device is offline. What you see may be out of date.",
        "この端末はオフラインです。表示は古いかもしれません。",
      ),
    };
  }
  if (!online.value && answersWithoutSocket.value >= PROBES) {
    return {
      label: t("Blocked", "接続不可"),
      explanation: t(
        "This page loads, but its live connection (a WebSocket) is blocked, so no ask can arrive. If you went past a certificate warning, run “shonin reach tailscale” on the bridge's machine and pair again. If you use a proxy, have it pass WebSockets on.",
        "ページは開けますが、常時接続（WebSocket）が遮断されているため、確認が届きません。証明書の警告を越えて開いた場合は、ブリッジのマシンで「shonin reach tailscale」を実行し、ペアリングし直してください。プロキシを使っている場合は、WebSocket を通すよう設定してください。",
      ),
    };
  }
  if (!online.value) {
    return {
      label: me.value ? t("Reconnecting", "再接続中") : t("Connecting", "接続中"),
      explanation: t(
        "The bridge is not answering. Trying again.",
        "ブリッジが応答しません。接続を試し続けています。",
      ),
    };
  }
  const down = gateways.value.flatMap(({ linked, name }) => (linked ? [] : [name])).join(", ");
  if (down) {
    return {
      label: t("Gateway down", "ゲートウェイ停止"),
      explanation: t(
        `The Hermes gateway (${down}) is down. Its asks cannot arrive or be answered.`,
        `Hermes ゲートウェイ（${down}）が止まっています。確認の受信も回答もできません。`,
      ),
    };
  }
  const limited = gateways.value
    .flatMap(({ name, problems }) => (problems.length > 0 ? [name] : []))
    .join(", ");
  if (!limited) return { label: t("Receiving", "受信中") };
  return {
    label: t("Limited", "一部制限"),
    explanation: t(
      `Shōnin works only in part with this Hermes (${limited}). Run shonin doctor on its host.`,
      `この Hermes（${limited}）では使えない機能があります。ホストで shonin doctor を実行してください。`,
    ),
  };
}

export function Lamp(): VNode {
  const { label, explanation } = condition();
  return (
    <span class={explanation ? "lamp trouble" : "lamp"} data-connection={connection.value}>
      {label}
    </span>
  );
}

export function Banners(): VNode {
  const { explanation } = condition();
  const inTrouble = Boolean(explanation);
  const [lasting, setLasting] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLasting(inTrouble), inTrouble ? PATIENCE_MS : 0);
    return () => clearTimeout(timer);
  }, [inTrouble]);
  const isCutOff = !online.value && hasNetwork.value;
  useEffect(() => (isCutOff ? watchForBlockedSocket() : undefined), [isCutOff]);
  const dismiss = (): void => {
    newcomer.value = null;
  };
  return (
    <div role="status">
      {lasting && explanation && (
        <p class="banner trouble">
          <Marked text={explanation} />
        </p>
      )}
      {ruleBook.value?.paused && (
        <p class="banner">
          <a class="grow" href={linkTo("rules")}>
            {t("Paused. Rules and grants allow nothing.", "一時停止中です。ルールと許可は働きません。")}
          </a>
        </p>
      )}
      {newcomer.value && (
        <p class="banner">
          <a class="grow" href={linkTo("devices")}>
            <Marked text={t(`Newly paired: ${newcomer.value.name}`, `新しい端末: ${newcomer.value.name}`)} />
          </a>
          <button type="button" class="link" onClick={dismiss}>
            {t("Close", "閉じる")}
          </button>
        </p>
      )}
    </div>
  );
}
