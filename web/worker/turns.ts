// The notification that a turn is over. Each session has its own, so none hides an ask's.
import { hasButtons } from "../src/reach/has-buttons.js";
import type { TurnNotice } from "../src/sdk.js";
import { connect } from "./scope.js";
import { inTurn, show, TURN_TAG } from "./showing.js";
import { translator } from "./words.js";

export async function announceTurn({ session, failed, text }: TurnNotice): Promise<void> {
  const t = await translator();
  const outcome = failed ? t("The turn failed", "ターンが失敗しました") : t("Finished", "完了しました");
  const tag = TURN_TAG + session;
  await inTurn((_, all) => {
    // Safari ignores the tag, and would pile them up.
    if (!hasButtons()) for (const old of all) if (old.tag === tag) old.close();
    return show([outcome, text?.session].filter(Boolean).join(" · "), {
      body: text?.message ? `${text.agent}: ${text.message}` : t("Tap to see it.", "タップして確認"),
      tag,
      data: { session, shownAt: Date.now() },
      renotify: true,
    });
  });
}

/** Closes those whose sessions have gone on. */
export async function tidyTurns(): Promise<void> {
  if (!(await inTurn((_, all) => all.some(({ tag }) => tag.startsWith(TURN_TAG))))) return;
  const askedAt = Date.now();
  const sessions = await (await connect()).client.call("sessions.list", {});
  const busy = sessions.filter(({ state }) => state === "working" || state === "waiting");
  await inTurn((_, all) => {
    for (const notification of all) {
      // One that came meanwhile is about a later turn than the list knows.
      const { session, shownAt } = notification.data ?? {};
      if (shownAt <= askedAt && busy.some(({ id }) => id === session)) notification.close();
    }
  });
}
