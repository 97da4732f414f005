import type { VNode } from "preact";
import { moment, t } from "../language.js";
import type { ShoninClient } from "../sdk.js";
import { Problem } from "../ui/parts.js";
import { RowKey, useShift } from "../ui/row-key.js";
import { Marked } from "../ui/text.js";
import { useAction, useQuery } from "../ui/use-query.js";
import { addPasskey, removePasskey } from "./passkeys.js";
import { useWorker } from "./use-worker.js";

export function PasskeySettings({ client }: { client: ShoninClient }): VNode {
  const { data: passkeys, error: readError } = useQuery(() => client.call("passkeys.list", {}), ["passkeys"]);
  const { busy, error, run } = useAction();
  useShift(passkeys?.map(({ id }) => id));
  // A page cannot see its certificate, but one that is not trusted is refused a worker too.
  const isTrusted = useWorker() !== null;
  const hasName = !/^[\d.]+$|^\[/.test(location.hostname);
  const isUsable = isTrusted && hasName && "PublicKeyCredential" in window;
  const isOn = Boolean(passkeys?.length);
  const isAtLoopback = location.protocol === "http:" && location.hostname === "127.0.0.1";
  const moveToLocalhost = async (): Promise<void> => {
    const { code } = await client.call("pairing.offer", {});
    location.assign(`http://${location.host.replace(location.hostname, "localhost")}/#pair=${code}&devices`);
  };
  const act = (work: () => Promise<void>) => (): void => {
    if (!busy) run(work);
  };

  return (
    <section class="group" aria-labelledby="passkey-heading">
      <h2 id="passkey-heading">{t("Passkey", "パスキー")}</h2>
      {passkeys && (
        <div class="row">
          <div class="grow">
            <span role="status">
              {isOn ? t("On for every device", "すべての端末でオン") : t("Off", "オフ")}
            </span>
            <p class="hint">
              {t(
                "When on, “always”, allow rules and calls that the agent's reviewer denied need your fingerprint or face.",
                "オンにすると、「ずっと」、許可ルール、エージェントの審査が拒否した操作の許可に、指紋か顔が必要になります。",
              )}
            </p>
          </div>
          {isUsable && (
            <button type="button" class="button" aria-disabled={busy} onClick={act(() => addPasskey(client))}>
              {isOn ? t("Add another", "追加") : t("Set up", "登録")}
            </button>
          )}
        </div>
      )}
      {passkeys?.map(({ id, name, origin, createdAt }) => (
        <div class="row" key={id}>
          <div class="grow">
            <Marked text={name} />
            <p class="hint">
              {new URL(origin).host} · {moment(createdAt)}
            </p>
          </div>
          {isUsable && (
            <RowKey
              danger
              label={t(`Remove the passkey of ${name}`, `${name} のパスキーを削除`)}
              act={() => removePasskey(client, id)}
            >
              {t("Remove", "削除")}
            </RowKey>
          )}
        </div>
      ))}
      {isAtLoopback && (
        <div class="row">
          <p class="grow hint">
            {t(
              "A passkey needs a host name. This bridge is also at localhost, where the browser pairs as a new device.",
              "パスキーにはホスト名が必要です。このブリッジは localhost でも開けます。そこでは新しい端末としてペアリングします。",
            )}
          </p>
          <button type="button" class="button" aria-disabled={busy} onClick={act(moveToLocalhost)}>
            {t("Continue at localhost", "localhost で続ける")}
          </button>
        </div>
      )}
      {!isUsable && !isAtLoopback && (
        <p class="row hint">
          {t(
            "A passkey needs a host name and a trusted certificate, so none can be used at this address.",
            "パスキーにはホスト名と信頼された証明書が必要なため、このアドレスでは使えません。",
          )}
        </p>
      )}
      <Problem error={error ?? readError} />
    </section>
  );
}
