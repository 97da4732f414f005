import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { moment, t } from "../language.js";
import type { ShoninClient } from "../sdk.js";
import { Problem } from "../ui/parts.js";
import { useAction, useQuery } from "../ui/use-query.js";
import { hasButtons } from "./has-buttons.js";
import { type PushChoices, type PushStatus, pushStatus, subscribe, unsubscribe } from "./push.js";
import { useWorker } from "./use-worker.js";

export function PushSettings({ client }: { client: ShoninClient }): VNode {
  const registration = useWorker();
  const manager = globalThis.Notification && registration?.pushManager;
  return (
    <section class="group" aria-labelledby="push-heading">
      <h2 id="push-heading">{t("Notifications", "通知")}</h2>
      {manager ? (
        <Controls client={client} manager={manager} />
      ) : (
        registration !== undefined && <p class="row hint">{whyNot(registration !== null)}</p>
      )}
    </section>
  );
}

function whyNot(hasWorker: boolean): string {
  return hasWorker
    ? t(
        "This browser has no push. On an iPhone or iPad, add Shōnin to the Home Screen and open it there.",
        "このブラウザでは通知を受け取れません。iPhone や iPad では、ホーム画面に追加してから開いてください。",
      )
    : t(
        "Notifications need a trusted certificate and a window that is not private. Keep this page open to see asks.",
        "通知には、信頼された証明書と通常のウィンドウが必要です。このページを開いている間は確認が届きます。",
      );
}

function Controls({ client, manager }: { client: ShoninClient; manager: PushManager }): VNode {
  const query = useQuery(() => pushStatus(client, client.me?.id), []);
  const [status, setStatus] = useState<PushStatus | null>(null);
  const [draft, setDraft] = useState<PushChoices>({ showText: true, showAllow: false });
  const { busy, error, run } = useAction();
  useEffect(() => setStatus(query.data ?? null), [query.data]);
  if (query.data === undefined) return <Problem error={query.error} />;

  const choices = status ?? draft;
  const isOn = Boolean(status?.service) && Notification.permission === "granted";
  const change = (work: () => Promise<PushStatus | null>) => (): void => {
    if (!busy) run(async () => setStatus(await work()));
  };
  const choose = (next: PushChoices): void => {
    if (isOn) change(() => subscribe(client, manager, next))();
    else if (status) setStatus({ ...status, ...next });
    else setDraft(next);
  };
  const turnOn = change(async () => {
    await askPermission();
    if (status && !status.service) await (await manager.getSubscription())?.unsubscribe();
    return subscribe(client, manager, choices);
  });
  const turnOff = change(async () => {
    setDraft(choices);
    await unsubscribe(client, manager);
    return null;
  });

  return (
    <>
      <div class="row">
        <div class="grow" role="status">
          {isOn ? t("On for this device", "この端末でオン") : t("Off for this device", "この端末でオフ")}
          {isOn && status?.lastAt && !status.lastError && (
            <p class="hint">{t(`Last sent ${moment(status.lastAt)}`, `最終送信 ${moment(status.lastAt)}`)}</p>
          )}
        </div>
        <div class="inline">
          {isOn && (
            <button type="button" class="button" onClick={change(() => client.call("push.test", {}))}>
              {t("Test", "テスト")}
            </button>
          )}
          <button type="button" class="button" aria-disabled={busy} onClick={isOn ? turnOff : turnOn}>
            {isOn ? t("Turn off", "オフにする") : t("Turn on", "オンにする")}
          </button>
        </div>
      </div>
      <Switch
        title={t("Show what is asked", "内容を表示する")}
        hint={t("Anyone who sees the screen can read it.", "画面を見た人は誰でも読めます。")}
        checked={choices.showText}
        onChange={(showText) => choose({ showText, showAllow: false })}
      />
      {hasButtons() && (
        <Switch
          title={t("Allow from the notification", "通知から許可する")}
          hint={t(
            "Only for a short, plain command. It may work while the phone is locked.",
            "短く単純なコマンドだけ。ロック中でも押せる場合があります。",
          )}
          checked={choices.showAllow}
          onChange={(showAllow) => choose({ showText: showAllow || choices.showText, showAllow })}
        />
      )}
      <Problem
        error={
          error ??
          (status?.lastError && t("The last push failed: ", "前回の送信に失敗しました: ") + status.lastError)
        }
      />
    </>
  );
}

async function askPermission(): Promise<void> {
  if ((await Notification.requestPermission()) === "granted") return;
  throw new Error(
    t(
      "Notifications are blocked. Allow them in the browser's settings for this site.",
      "通知がブロックされています。ブラウザのサイト設定で許可してください。",
    ),
  );
}

interface SwitchProps {
  title: string;
  hint: string;
  checked: boolean;
  onChange(checked: boolean): void;
}

/** It moves only once the choice has been kept, so it never shows one that the bridge does not have. */
function Switch({ title, hint, checked, onChange }: SwitchProps): VNode {
  return (
    <label class="row">
      <span class="grow">
        {title}
        <span class="hint">{hint}</span>
      </span>
      <input
        type="checkbox"
        class="switch"
        checked={checked}
        onChange={({ currentTarget }) => {
          currentTarget.checked = checked;
          onChange(!checked);
        }}
      />
    </label>
  );
}
