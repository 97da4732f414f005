import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../language.js";
import { client, connection } from "../state/bridge.js";
import { CopyButton, Figure, Problem } from "../ui/parts.js";
import { enterCode, joining } from "./joining.js";

export function Pairing(): VNode {
  const state = joining.value;
  return (
    <div class="screen welcome">
      <Figure awake />
      {state.step === "install" ? (
        <InstallFirst code={state.code} />
      ) : (
        <CodeForm busy={state.step === "spending"} error={"error" in state ? state.error : undefined} />
      )}
    </div>
  );
}

function CodeForm({ busy, error }: { busy: boolean; error: unknown }): VNode {
  const [code, setCode] = useState("");
  return (
    <>
      <h1>{busy ? t("Pairing…", "ペアリング中…") : t("Pair this device", "この端末をペアリング")}</h1>
      <p class="hint">
        {t("Run ", "ブリッジのあるマシンで ")}
        <code>shonin pair</code>
        {t(
          " where the bridge runs, or make a code on a paired device. Then open its link, scan it, or type it here.",
          " を実行するか、ペアリング済みの端末でコードを作ります。リンクか QR コードを開くか、ここに入力してください。",
        )}
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          // A whole link may be pasted, as it must be in an installed app, which has no address bar.
          void enterCode(code.replace(/^.*#pair=/, ""));
        }}
      >
        <input
          class="code"
          aria-label={t("Pairing code", "ペアリングコード")}
          placeholder="XXXXX-XXXXX"
          autocomplete="one-time-code"
          autocapitalize="characters"
          spellcheck={false}
          required
          value={code}
          onInput={({ currentTarget }) => setCode(currentTarget.value)}
        />
        <button type="submit" class="press main" disabled={!isSecureContext}>
          {t("Pair", "ペアリング")}
        </button>
      </form>
      <Problem error={error ?? (!busy && whyRefused())} />
    </>
  );
}

function whyRefused(): string | undefined {
  if (connection.value !== "refused") return undefined;
  return client.lastError?.code === "unsupported_protocol"
    ? t(
        "The bridge has been updated. Reload this page.",
        "ブリッジが更新されました。ページを再読み込みしてください。",
      )
    : t(
        "This device was revoked, or the bridge no longer knows it. Pair it again.",
        "この端末は解除されたか、ブリッジに登録がありません。もう一度ペアリングしてください。",
      );
}

/** An iPhone's installed app shares no storage with its browser, and only that app can be notified. */
function InstallFirst({ code }: { code: string }): VNode {
  return (
    <>
      <h1>{t("Add to Home Screen first", "先にホーム画面へ追加")}</h1>
      <p class="hint">
        {t(
          "Only the installed app gets notifications, and it is paired apart from this browser.",
          "通知を受け取れるのは追加したアプリだけで、ブラウザとは別にペアリングします。",
        )}
      </p>
      <ol>
        <li>{t("Copy this code.", "下のコードをコピーします。")}</li>
        <li>{t("Tap Share, then Add to Home Screen.", "共有から「ホーム画面に追加」を選びます。")}</li>
        <li>{t("Open Shōnin there, and paste the code.", "Shōnin を開き、コードを貼り付けます。")}</li>
      </ol>
      <p class="code">{code}</p>
      <CopyButton kind="press main" text={code} label={t("Copy the code", "コードをコピー")} />
      <button type="button" class="link" onClick={() => void enterCode(code)}>
        {t("Pair this browser instead", "このブラウザでペアリングする")}
      </button>
    </>
  );
}
