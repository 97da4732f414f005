// The app folded to a figure at the screen's edge, or floating above other windows.

import { signal } from "@preact/signals";
import { render, type VNode } from "preact";
import { useRef } from "preact/hooks";
import { useSeen, useSettled } from "./card/guards.js";
import { PressButton } from "./card/press-button.js";
import { isHighRisk, RiskBadge } from "./card/risk.js";
import { inLanguage, language, t } from "./language.js";
import { type Ask, readShown, type ShownField } from "./sdk.js";
import { online, waiting } from "./state/bridge.js";
import {
  decide,
  doubted,
  doubts,
  frontAsk,
  receipt,
  refusalOf,
  sending,
  surprise,
} from "./state/decisions.js";
import { go, goHome, parked } from "./state/route.js";
import { Figure, HoldTimer, Problem } from "./ui/parts.js";
import { Marked } from "./ui/text.js";
import { useAction } from "./ui/use-query.js";
import { verdictOf } from "./wording.js";

declare const documentPictureInPicture: {
  requestWindow(size: { width: number; height: number }): Promise<Window>;
};

/** About seven lines of the cuff. */
const CUFF_CHARACTERS = 140;
const floating = signal<Window | null>(null);

/** The fields of a call that the cuff can show whole and that needs no word of warning; otherwise null. */
function shortCall(ask: Ask): ShownField[] | null {
  if (ask.state !== "waiting" || !ask.offered.includes("once") || ask.card.warnings.length > 0) return null;
  if (isHighRisk(ask) || doubts.value[ask.id] || refusalOf(ask.id)) return null;
  const aboutIt = ["agent", "conversation", "reason", "claim"];
  const fields = readShown(ask.shown).filter(({ role }) => !aboutIt.includes(role));
  const text = fields.map(({ name, value }) => name + value).join("");
  const isPlain = fields.every(({ role }) => role === "tool" || role === "argument" || role === "folder");
  return isPlain && text.length <= CUFF_CHARACTERS && !text.includes("\n") ? fields : null;
}

function unfold(): void {
  floating.value?.close();
  parked.value = false;
  window.focus();
}

function openCard(): void {
  goHome();
  unfold();
}

async function float(): Promise<void> {
  const view = await documentPictureInPicture.requestWindow({ width: 240, height: 340 });
  const { head, body, documentElement } = view.document;
  for (const { href } of document.styleSheets) {
    head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
  }
  documentElement.lang = language.value;
  view.document.title = "Shōnin";
  view.addEventListener("pagehide", () => {
    render(null, body);
    floating.value = null;
  });
  render(<Pal />, body);
  floating.value = view;
}

export function Parked(): VNode {
  const lifting = useAction();
  return (
    <main class="parked">
      <h1 class="unseen">Shōnin</h1>
      {!floating.value && <Pal />}
      {"documentPictureInPicture" in window && (
        <button
          type="button"
          class="link"
          onClick={() => (floating.value ? floating.value.close() : lifting.run(float))}
        >
          {floating.value
            ? t("Bring it back here", "ここに戻す")
            : t("Float above other windows", "ほかのウィンドウの上に浮かべる")}
        </button>
      )}
      <Problem error={lifting.error} />
    </main>
  );
}

/** What must be said before the cuff offers another decision. */
function troubleNow(): string | false {
  if (doubted.value)
    return t("Outcome unknown: it may have run.", "結果不明です。実行された可能性があります。");
  if (surprise.value)
    return `${t("Your answer did not count: ", "回答は反映されませんでした: ")}${verdictOf(surprise.value)}`;
  return !online.value && t("Not connected.", "接続していません。");
}

function openTrouble(): void {
  const ask = doubted.value ? null : surprise.value;
  openCard();
  if (!ask) return;
  go("ask", ask.id);
  receipt.value = null;
}

function Pal(): VNode {
  const count = waiting.value.length;
  const ask = frontAsk.value;
  const trouble = troubleNow();
  return (
    <div class="pal">
      {trouble ? (
        <div class="cuff">
          <p role="status">{trouble}</p>
          <PressButton kind="plain" ready onPress={openTrouble}>
            {t("Open", "開く")}
          </PressButton>
        </div>
      ) : (
        ask && <Cuff key={ask.id} ask={ask} />
      )}
      <button type="button" class="perch" onClick={count > 0 ? openCard : unfold}>
        <Figure count={count} />
        <span class="unseen">
          {t(`Open Shōnin: ${count} waiting`, `Shōnin を開く（承認待ち ${count}件）`)}
        </span>
      </button>
    </div>
  );
}

function Cuff({ ask }: { ask: Ask }): VNode {
  const cuff = useRef<HTMLDivElement>(null);
  const [end, seen] = useSeen();
  const inFlight = sending.value.find(({ id }) => id === ask.id);
  const fields = shortCall(inFlight ?? ask);
  const ready = useSettled(cuff, [ask.state, !fields, seen === false].join()) && !inFlight;
  return (
    <div class="cuff" ref={cuff}>
      <HoldTimer ask={ask} />
      <RiskBadge ask={ask} />
      <div class="glimpse">
        {fields ? (
          fields.map(({ role, name, value }) => (
            <p class={role}>
              {role !== "tool" && (
                <span class="label">
                  <Marked text={role === "folder" ? t("Folder", "フォルダ") : name} />
                </span>
              )}
              <Marked text={value} />
            </p>
          ))
        ) : (
          <p class="gist">
            <Marked text={inLanguage(ask.card.summary)} />
          </p>
        )}
        <div class="end" ref={end} />
      </div>
      {fields && seen !== false ? (
        <div class="buttons">
          <PressButton kind="deny" ready={ready} onPress={() => void decide([ask], { choice: "deny" })}>
            {t("Deny", "やめて")}
          </PressButton>
          <PressButton
            kind="allow"
            ready={ready && seen === true}
            onPress={() => void decide([ask], { choice: "once" })}
          >
            {t("Allow", "許可")}
          </PressButton>
        </div>
      ) : (
        <PressButton kind="main" ready onPress={openCard}>
          {t("Open the card", "カードを開く")}
        </PressButton>
      )}
    </div>
  );
}
