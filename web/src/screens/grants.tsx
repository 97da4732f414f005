import type { VNode } from "preact";
import { inLanguage, moment, t } from "../language.js";
import type { Grant } from "../sdk.js";
import { client } from "../state/bridge.js";
import { Problem } from "../ui/parts.js";
import { RowKey, useShift } from "../ui/row-key.js";
import { Marked } from "../ui/text.js";
import { useQuery } from "../ui/use-query.js";
import { deciderName } from "../wording.js";

/** The bridge's grants cover one call and Hermes's a whole tool or class, and neither may read like the other. */
export function noLongerAsks({ subject, heldBy, detail, givenFor }: Grant): string {
  const command = givenFor?.command;
  if (heldBy === "bridge") {
    const call = command ?? [subject, detail].filter(Boolean).join(" ");
    return t(`“${call}” no longer asks`, `「${call}」はもうきかない`);
  }
  return command && subject !== givenFor.tool
    ? t(`Commands like “${command}” no longer ask`, `「${command}」のようなコマンドはもうきかない`)
    : t(`${subject} no longer asks`, `${subject} はもうきかない`);
}

/** Hermes does not report the calls that its own grants cover, so no list of calls can be whole. */
export function Unreported(): VNode {
  return (
    <p class="hint unreported">
      {t(
        "Calls that Hermes's own grants cover are not listed, because Hermes does not ask about them.",
        "Hermes 自身の許可で実行された呼び出しは、確認が届かないため、ここには載りません。",
      )}
    </p>
  );
}

export function GrantList(): VNode {
  const { data, error } = useQuery(() => client.call("grants.list", {}), ["grants", "gateway"]);
  const unreachable = data?.unreachable.join(", ");
  useShift(data?.grants.map(({ id }) => id));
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
  const { id, scope, source, givenFor, heldBy, reach, by, createdAt, expiresAt, uses } = grant;
  const scopes: Record<Grant["scope"], string> = {
    always: t("Always", "ずっと"),
    session: t("This session", "交信中"),
    conversation: t("One conversation", "この会話"),
    time: t("For a time", "時間限定"),
    retry: t("One retry", "再試行"),
  };
  // A folder bounds only a grant for one call, and a conversation only one that ends with it.
  const places = [
    heldBy === "bridge" && givenFor?.folder,
    scope !== "always" && scope !== "time" && givenFor?.conversation,
  ].filter(Boolean);
  const facts = [
    source.name.toLowerCase().startsWith(source.agent) ? source.name : `${source.agent} (${source.name})`,
    by ? deciderName(by) : t("not granted here", "Shōnin の外で許可"),
    createdAt && moment(createdAt),
    heldBy === "source" &&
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
        {places.length > 0 && (
          <p class="specifics">
            <Marked text={places.join(" · ")} />
          </p>
        )}
        <p class="reach">
          <span class="tag">{scopes[scope]}</span> <Marked text={inLanguage(reach)} />
        </p>
        <p class="hint">
          <Marked text={facts.filter(Boolean).join(" · ")} />
        </p>
      </div>
      <RowKey danger act={() => client.call("grants.revoke", { id })}>
        {t("Revoke", "取り消す")}
      </RowKey>
    </li>
  );
}
