// What a device that was just revoked has made, and the way to revoke each of those too.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { inLanguage, t } from "../language.js";
import type { Result } from "../sdk.js";
import { client, me } from "../state/bridge.js";
import { Problem } from "../ui/parts.js";
import { RowKey } from "../ui/row-key.js";
import { Marked } from "../ui/text.js";

export type Remains = NonNullable<Result<"devices.revoke">["remains"]>;

export function LeftBehind({
  remains: { credentials, grants, unreachable },
}: {
  remains: Remains;
}): VNode | null {
  const others = credentials.filter(({ id }) => id !== me.value?.id);
  const away = unreachable.join(", ");
  if (others.length + grants.length === 0 && !away) return null;
  return (
    <section class="group">
      <h2>{t("Made by the revoked device", "解除した端末が作ったもの")}</h2>
      <p class="hint">
        {t(
          "These are still in force. If the device was lost, revoke them too.",
          "これらはまだ有効です。端末をなくした場合は、あわせて取り消してください。",
        )}
      </p>
      <ul class="rows">
        {others.map(({ id, role, name }) => (
          <Row
            key={id}
            text={
              role === "device"
                ? t(`The device ${name}`, `端末 ${name}`)
                : t(`The token ${name}`, `トークン ${name}`)
            }
            revoke={() => client.call("devices.revoke", { id })}
          />
        ))}
        {grants.map(({ id, reach }) => (
          <Row
            key={id}
            text={t(`A grant for ${inLanguage(reach)}`, `許可：${inLanguage(reach)}`)}
            revoke={() => client.call("grants.revoke", { id })}
          />
        ))}
      </ul>
      <Problem
        error={
          away &&
          t(
            `${away} cannot be reached, and may hold more.`,
            `${away} につながらないため、ほかにもあるかもしれません。`,
          )
        }
      />
    </section>
  );
}

/** It stays in place once it is revoked, so that no other row slides under the finger. */
function Row({ text, revoke }: { text: string; revoke(): Promise<unknown> }): VNode {
  const [done, setDone] = useState(false);
  return (
    <li class="row">
      <div class="grow">
        <Marked text={text} />
      </div>
      <RowKey danger disabled={done} act={() => revoke().then(() => setDone(true))}>
        {done ? t("Revoked", "取り消し済み") : t("Revoke", "取り消す")}
      </RowKey>
    </li>
  );
}
