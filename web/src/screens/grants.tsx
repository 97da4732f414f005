import type { VNode } from "preact";
import { inLanguage, moment, t } from "../language.js";
import type { Grant } from "../sdk.js";
import { client } from "../state/bridge.js";
import { Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useAction, useQuery } from "../ui/use-query.js";
import { deciderName } from "../wording.js";

/** A grant that the bridge holds covers one call, not the whole tool, and must not read as if it did. */
export function noLongerAsks({ subject, heldBy }: Grant): string {
  return heldBy === "bridge"
    ? t(`One ${subject} call no longer asks`, `${subject} の同じ呼び出しはもうきかない`)
    : t(`${subject} no longer asks`, `${subject} はもうきかない`);
}

export function GrantList(): VNode {
  const { data, error } = useQuery(() => client.call("grants.list", {}), ["grants", "gateway"]);
  const unreachable = data?.unreachable.join(", ");
  return (
    <section class="group">
      <h2>{t("Grants", "承認後")}</h2>
      <Problem
        error={
          error ??
          (unreachable &&
            t(
              `${unreachable} cannot be reached, and may hold more.`,
              `${unreachable} につながらないため、ほかにもあるかもしれません。`,
            ))
        }
      />
      <ul class="rows">
        {data?.grants.toReversed().map((grant) => (
          <GrantRow key={grant.id} grant={grant} />
        ))}
      </ul>
      {data?.grants.length === 0 && !unreachable && (
        <p class="hint">{t("No grant is in force.", "有効な許可はありません。")}</p>
      )}
    </section>
  );
}

function GrantRow({ grant }: { grant: Grant }): VNode {
  const revoking = useAction();
  const { id, scope, source, detail, reach, by, createdAt, expiresAt, uses } = grant;
  const scopes: Record<Grant["scope"], string> = {
    always: t("Always", "ずっと"),
    session: t("This session", "交信中"),
    conversation: t("One conversation", "この会話"),
    time: t("For a time", "時間限定"),
    retry: t("One retry", "再試行"),
  };
  const facts = [
    `${source.agent} (${source.name})`,
    by ? deciderName(by) : t("not granted here", "Shōnin の外で許可"),
    createdAt && moment(createdAt),
    grant.heldBy === "source" &&
      t("held by Hermes, so a pause does not stop it", "Hermes が保持（一時停止では止まりません）"),
    expiresAt && t(`until ${moment(expiresAt)}`, `${moment(expiresAt)} まで`),
    uses !== null && t(`used ${uses}×`, `${uses}回使用`),
  ];
  return (
    <li class="row grant">
      <div class="grow">
        <strong>
          <Marked text={noLongerAsks(grant)} />
        </strong>
        {detail && (
          <p class="specifics">
            <Marked text={detail} />
          </p>
        )}
        <p class="reach">
          <span class="tag">{scopes[scope]}</span> <Marked text={inLanguage(reach)} />
        </p>
        <p class="hint">
          <Marked text={facts.filter(Boolean).join(" · ")} />
        </p>
        <Problem error={revoking.error} />
      </div>
      <button
        type="button"
        class="button danger"
        disabled={revoking.busy}
        onClick={() => revoking.run(() => client.call("grants.revoke", { id }))}
      >
        {t("Revoke", "取り消す")}
      </button>
    </li>
  );
}
