import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { moment, t } from "../language.js";
import type { QuietHours, ShoninClient } from "../sdk.js";
import { Problem } from "../ui/parts.js";
import { useAction, useQuery } from "../ui/use-query.js";
import { hasButtons } from "./has-buttons.js";
import { type PushChoices, type PushStatus, pushStatus, subscribe, unsubscribe } from "./push.js";
import { useWorker } from "./use-worker.js";

const NIGHT = { from: "22:00", to: "07:00" };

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
  const choose = (changed: Partial<PushChoices>): void => {
    const next = { ...choices, ...changed };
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
      <Switch
        title={t("Tell me when a turn finishes", "ターンの完了を知らせる")}
        hint={t("A turn that fails is reported too.", "失敗したターンも知らせます。")}
        checked={choices.onFinished ?? true}
        onChange={(onFinished) => choose({ onFinished })}
      />
      <Switch
        title={t("Quiet hours", "おやすみ時間")}
        hint={t(
          "Alerts are held in these hours. What still stands is sent when they end.",
          "この時間帯は通知を止め、終わったときに残っているものを送ります。",
        )}
        checked={Boolean(choices.quietHours)}
        onChange={(isQuiet) => choose({ quietHours: isQuiet ? here(NIGHT) : null })}
      />
      {choices.quietHours && (
        <Hours hours={choices.quietHours} busy={busy} onChange={(quietHours) => choose({ quietHours })} />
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

function here({ from, to }: Pick<QuietHours, "from" | "to">): QuietHours {
  return { from, to, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone };
}

interface HoursProps {
  hours: QuietHours;
  busy: boolean;
  onChange(hours: QuietHours): void;
}

/** Save appears once the hours differ from the kept ones, or the device is in another time zone. */
function Hours({ hours, busy, onChange }: HoursProps): VNode {
  const [typed, setTyped] = useState<Partial<QuietHours>>({});
  const next = here({ ...hours, ...typed });
  const isChanged = next.from !== hours.from || next.to !== hours.to || next.timeZone !== hours.timeZone;
  const isEmpty = next.from === next.to;
  const field = (name: "from" | "to", label: string): VNode => (
    <label class="grow">
      <span class="hint">{label}</span>
      <input
        type="time"
        required
        value={next[name]}
        onInput={({ currentTarget }) => setTyped({ ...typed, [name]: currentTarget.value })}
      />
    </label>
  );
  const submit = (event: Event): void => {
    event.preventDefault();
    onChange(next);
  };
  return (
    <form class="hours" onSubmit={submit}>
      <div class="inline">
        {field("from", t("From", "開始"))}
        {field("to", t("Until", "終了"))}
      </div>
      <p class="hint">
        {t(`The time zone is ${hours.timeZone}.`, `タイムゾーンは ${hours.timeZone} です。`)}
      </p>
      <Problem error={isEmpty && t("Choose two different times.", "開始と終了は別の時刻にしてください。")} />
      {isChanged && (
        <button type="submit" class="button" disabled={busy || isEmpty}>
          {t("Save these hours", "この時間帯を保存")}
        </button>
      )}
    </form>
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
