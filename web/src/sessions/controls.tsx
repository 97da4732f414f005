// The foot of a session: what waits, Stop, and the box for a reply.

import type { VNode } from "preact";
import { inLanguage, t } from "../language.js";
import { type Ability, type Ask, limits, type Session } from "../sdk.js";
import { client, online } from "../state/bridge.js";
import { useDraft } from "../state/drafts.js";
import { linkTo } from "../state/route.js";
import { HoldTimer, Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useAction } from "../ui/use-query.js";
import { gistOf } from "../wording.js";

export function Suspended({ ask, others }: { ask: Ask; others: number }): VNode {
  return (
    <a class="suspended" href={linkTo("ask", ask.id)}>
      <span class="grow">
        <strong>
          {ask.kind === "question"
            ? t("Awaiting your answer", "回答待ち")
            : t("Awaiting approval", "承認待ち")}
          {others > 0 && t(`, and ${others} more`, `（ほか${others}件）`)}
        </strong>
        <span class="specifics">
          <Marked text={gistOf(ask)} />
        </span>
      </span>
      <HoldTimer ask={ask} />
    </a>
  );
}

/** Where an agent cannot do a thing, the reason stands where its button would. */
function Unable({ ability: { note }, otherwise }: { ability: Ability; otherwise: string }): VNode {
  return <p class="unable">{note ? <Marked text={inLanguage(note)} /> : otherwise}</p>;
}

export function Stop({ session: { id, stop, stopping } }: { session: Session }): VNode {
  const { busy, error, run } = useAction();
  if (!stop.can) {
    return (
      <Unable ability={stop} otherwise={t("It cannot be stopped from here.", "ここからは停止できません。")} />
    );
  }
  return (
    <>
      <button
        type="button"
        class="button danger stop"
        disabled={busy || stopping || !online.value}
        onClick={() => run(() => client.call("sessions.stop", { id }))}
      >
        {stopping ? t("Stopping…", "停止しています…") : t("Stop", "停止")}
        {stop.note && <small>{inLanguage(stop.note)}</small>}
      </button>
      <Problem error={error} />
    </>
  );
}

export interface Replying {
  /** Names the draft. */
  key: string;
  ability: Ability;
  /** Why nothing can be sent just now, though a draft can be written. */
  notYet?: string;
  send(text: string): Promise<unknown>;
}

export function ReplyBox({ replying: { key, ability, notYet, send } }: { replying: Replying }): VNode {
  const [draft, setDraft] = useDraft(key);
  const { busy, error, run } = useAction();
  const canSend = online.value && ability.can && !notYet && !busy && draft.trim() !== "";
  const submit = (event: Event): void => {
    event.preventDefault();
    if (canSend) run(() => send(draft).then(() => setDraft("")));
  };
  const hint = notYet ?? (ability.note && inLanguage(ability.note));
  return (
    <form class="reply-box" onSubmit={submit}>
      <Problem error={error} />
      {!ability.can && (
        <Unable
          ability={ability}
          otherwise={t("It takes no reply from here.", "ここからは返信できません。")}
        />
      )}
      {ability.can && hint && (draft || !notYet) && <p class="hint">{hint}</p>}
      {(ability.can || draft) && (
        <div class="inline">
          <textarea
            rows={1}
            maxLength={limits.textLength}
            aria-label={t("Message", "メッセージ")}
            placeholder={t("Message", "メッセージ")}
            value={draft}
            readOnly={busy}
            onInput={({ currentTarget }) => setDraft(currentTarget.value)}
            onKeyDown={(event) => sendsTheDraft(event) && submit(event)}
          />
          {ability.can && (
            <button type="submit" class="button primary" aria-disabled={!canSend}>
              {t("Send", "送信")}
            </button>
          )}
        </div>
      )}
    </form>
  );
}

/** Enter sends where there is a keyboard, unless it confirms an input method's text (229, in Safari). */
function sendsTheDraft({ key, shiftKey, isComposing, keyCode }: KeyboardEvent): boolean {
  return (
    key === "Enter" && !shiftKey && !isComposing && keyCode !== 229 && matchMedia("(pointer: fine)").matches
  );
}
