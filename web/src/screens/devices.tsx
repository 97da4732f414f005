// Loaded only when opened, with its QR encoder: no card needs it.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { encode } from "uqr";
import { duration, moment, t } from "../language.js";
import { ReachSettings } from "../reach/settings.js";
import type { Device, PairingOffer } from "../sdk.js";
import { client, online as isOnline, me, now } from "../state/bridge.js";
import { offer } from "../state/news.js";
import { CopyButton, Problem } from "../ui/parts.js";
import { RowKey, useShift } from "../ui/row-key.js";
import { Marked } from "../ui/text.js";
import { useAction, useQuery } from "../ui/use-query.js";
import { LeftBehind, type Remains } from "./left-behind.js";

export function Devices(): VNode {
  const { data, error } = useQuery(() => client.call("devices.list", {}), ["device", "online"]);
  const [remains, setRemains] = useState<Remains>();
  useShift(data && [data.map(({ id }) => id), remains]);
  return (
    <div class="screen">
      <header class="lead">
        <h1>{t("Devices", "端末")}</h1>
      </header>
      <section class="group">
        <h2>{t("Paired devices", "ペアリング済みの端末")}</h2>
        <Problem error={error} />
        <ul class="rows">
          {data?.map((device) => (
            <DeviceRow key={device.id} device={device} onRevoked={setRemains} />
          ))}
        </ul>
      </section>
      {remains && <LeftBehind remains={remains} />}
      <PairAnother />
      <ReachSettings client={client} />
    </div>
  );
}

interface RowProps {
  device: Device;
  onRevoked(remains: Remains | undefined): void;
}

function DeviceRow({ device: { id, role, name, online, createdAt }, onRevoked }: RowProps): VNode {
  const [mode, setMode] = useState<"shown" | "renaming" | "revoking">("shown");
  const action = useAction();
  useShift(mode);
  const isMe = id === me.value?.id;
  const cancel = (
    <button type="button" class="link" onClick={() => setMode("shown")}>
      {t("Cancel", "戻る")}
    </button>
  );
  const rename = (event: SubmitEvent): void => {
    event.preventDefault();
    const name = String(new FormData(event.target as HTMLFormElement).get("name"));
    action.run(() => client.call("devices.rename", { id, name }).then(() => setMode("shown")));
  };
  const facts = [
    role === "chat" && t("Chat app", "チャットアプリ"),
    isMe ? t("This device", "この端末") : online && isOnline.value && t("Online", "接続中"),
    t(`Paired ${moment(createdAt)}`, `${moment(createdAt)} に登録`),
  ];

  return (
    <li class="row device">
      {mode === "renaming" ? (
        <form class="inline grow" onSubmit={rename}>
          <input
            name="name"
            aria-label={t("Name", "名前")}
            defaultValue={asTyped(name)}
            maxLength={80}
            required
            ref={focusOnce}
          />
          <button type="submit" class="button">
            {t("Save", "保存")}
          </button>
          {cancel}
        </form>
      ) : (
        <div class="grow">
          <Marked text={name} />
          <p class="hint">
            {mode === "revoking"
              ? t(
                  "It will stop at once, and must pair again.",
                  "すぐに使えなくなり、再ペアリングが必要です。",
                )
              : facts.filter(Boolean).join(" · ")}
          </p>
        </div>
      )}
      {mode === "shown" && (
        <div class="inline">
          <button type="button" class="link" onClick={() => setMode("renaming")}>
            {t("Rename", "名前を変更")}
          </button>
          <button type="button" class="link" onClick={() => setMode("revoking")}>
            {t("Revoke", "解除")}
          </button>
        </div>
      )}
      {mode === "revoking" && (
        <>
          <RowKey danger act={async () => onRevoked((await client.call("devices.revoke", { id })).remains)}>
            {t("Revoke it", "解除する")}
          </RowKey>
          {cancel}
        </>
      )}
      <Problem error={action.error} />
    </li>
  );
}

/** The bridge escapes a name that it is given, so it must not be given its own escapes back. */
function asTyped(name: string): string {
  return name.replace(/\\u\{([0-9a-f]+)\}/g, (_, hex) => String.fromCodePoint(Number.parseInt(hex, 16)));
}

function focusOnce(input: HTMLInputElement | null): void {
  input?.select();
}

function PairAnother(): VNode {
  const making = useAction();
  const left = offer.value ? Date.parse(offer.value.expiresAt) - now.value : 0;
  const expiresAt = offer.value?.expiresAt;
  // The code may have been used or replaced while this device was not listening.
  const { data } = useQuery(
    async () => ({ of: expiresAt, live: (await client.call("pairing.status", {})).expiresAt }),
    ["device", "offer"],
    [expiresAt],
  );
  const isOver = left <= 0 || (data !== undefined && data.of === expiresAt && data.live !== expiresAt);
  const isLive = !isOver && data !== undefined && isOnline.value;
  useEffect(() => {
    if (isOver) offer.value = null;
  }, [isOver]);
  const make = async (): Promise<void> => {
    offer.value = await client.call("pairing.offer", {});
  };
  return (
    <section class="group">
      <h2>{t("Pair another", "ほかの端末を追加")}</h2>
      {offer.value && isLive && <Offer offer={offer.value} leftMs={left} />}
      <div class="row">
        <p class="grow hint">
          {t(
            "A code works once. A new one replaces it.",
            "コードは1回限りです。作り直すと前のものは無効になります。",
          )}
        </p>
        <button
          type="button"
          class="button"
          disabled={making.busy || !isOnline.value}
          onClick={() => making.run(make)}
        >
          {isLive ? t("New code", "作り直す") : t("Make a code", "コードを作る")}
        </button>
      </div>
      <Problem error={making.error} />
    </section>
  );
}

function Offer({ offer: { code, url, reachable }, leftMs }: { offer: PairingOffer; leftMs: number }): VNode {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => void box.current?.scrollIntoView({ block: "nearest" }), [code]);
  return (
    <div class="offer" ref={box}>
      {reachable && <QrCode text={url} />}
      <p class="code">{code}</p>
      <p class="timer">{t(`${duration(leftMs)} left`, `残り ${duration(leftMs)}`)}</p>
      <p class="address">{url}</p>
      <CopyButton key={url} kind="button" text={url} label={t("Copy the link", "リンクをコピー")} />
      {!reachable && (
        <p class="hint">
          {t(
            "This link works only on the bridge's own machine. For a phone, run “shonin init” there, and pick a way to it.",
            "このリンクはブリッジのあるマシンでしか開けません。スマートフォンで使うには、そのマシンで「shonin init」を実行して接続方法を選んでください。",
          )}
        </p>
      )}
    </div>
  );
}

function QrCode({ text }: { text: string }): VNode {
  const { data, size } = encode(text, { border: 4 });
  const modules = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg
      class="qr"
      viewBox={`0 0 ${size} ${size}`}
      role="img"
      aria-label={t("QR code of the link", "リンクの QR コード")}
    >
      <path d={modules.join("")} />
    </svg>
  );
}
