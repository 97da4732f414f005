// The app folded to a figure at the screen's edge, or floating above other windows.

import { signal } from "@preact/signals";
import { render, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { noteOn } from "./card/answer.js";
import { useSeen, useSettled } from "./card/guards.js";
import { obstacleTo } from "./card/obstacle.js";
import { PressButton } from "./card/press-button.js";
import { isHighRisk, RiskBadge } from "./card/risk.js";
import { language, t } from "./language.js";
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
  watch,
} from "./state/decisions.js";
import { go, goHome, parked } from "./state/route.js";
import { Figure, Problem } from "./ui/parts.js";
import { Marked } from "./ui/text.js";
import { TimeLeft } from "./ui/time-left.js";
import { useAction } from "./ui/use-query.js";
import { agentOf, gistOf, verdictOf } from "./wording.js";

declare const documentPictureInPicture: {
  requestWindow(size: { width: number; height: number }): Promise<Window>;
};

/** About seven lines of the cuff. */
const CUFF_CHARACTERS = 140;
const floating = signal<Window | null>(null);

/** The call itself, without what is only said about it. */
function callOf({ shown }: Ask): ShownField[] {
  return readShown(shown).filter(({ role }) => !["agent", "conversation", "reason", "claim"].includes(role));
}

function tooLong(): string {
  return t("It is too long to show here.", "長いため、ここには表示できません。");
}

/** The cuff has buttons only for a call that it can show whole, and that needs no word of warning. */
function whyNoButtons(ask: Ask): string | undefined {
  if (ask.state !== "waiting") return verdictOf(ask);
  if (ask.offered.length === 0) return t("It is answered at the agent.", "エージェント側で答える確認です。");
  if (ask.kind === "question") return t("A question is answered on its card.", "質問にはカードで答えます。");
  if (isHighRisk(ask))
    return t("High risk is allowed only on the card.", "高リスクはカードでだけ許可できます。");
  if (doubts.value[ask.id] || refusalOf(ask.id)) {
    return t("Your last answer did not settle it.", "前回の回答では決まりませんでした。");
  }
  if (noteOn(ask)) return t("Your note is on its card.", "カードに書きかけのひとことがあります。");
  const fields = callOf(ask);
  const has = (wanted: ShownField["role"]): boolean => fields.some(({ role }) => role === wanted);
  if (has("diff")) return t("An edit is read on its card.", "編集の差分はカードで確認します。");
  if (
    ask.card.warnings.length > 0 ||
    ask.cautions?.length ||
    has("notice") ||
    !ask.offered.includes("once")
  ) {
    return t("Its card has something to tell you first.", "先にカードの注意を読んでください。");
  }
  const text = fields.map(({ name, value }) => name + value).join("");
  return text.length > CUFF_CHARACTERS || text.includes("\n") ? tooLong() : undefined;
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
        {/* Its key makes each new ask start the waves again. */}
        {count > 0 && <span class="waves" key={waiting.value.at(-1)?.id} />}
        <Figure count={count} />
        <span class="unseen">
          {t(`Open Shōnin: ${count} waiting`, `Shōnin を開く（承認待ち ${count}件）`)}
        </span>
      </button>
      <span class="unseen" role="status">
        {count > 0 && t(`${count} waiting`, `承認待ち ${count}件`)}
      </span>
    </div>
  );
}

function Cuff({ ask }: { ask: Ask }): VNode {
  const cuff = useRef<HTMLDivElement>(null);
  const [end, seen] = useSeen();
  const inFlight = sending.value.find(({ id }) => id === ask.id);
  const unfit = obstacleTo(ask) ?? whyNoButtons(inFlight ?? ask);
  const fields = unfit ? null : callOf(ask);
  const why = unfit ?? (seen === false && tooLong());
  const ready = useSettled(cuff, [ask.state, !why].join()) && !inFlight;
  useLayoutEffect(() => watch(ask.id), []);
  return (
    <div class="cuff" ref={cuff}>
      <div class="cuff-top">
        <span class="hint">
          <Marked text={[agentOf(ask), ask.session?.repo].filter(Boolean).join(" · ")} />
        </span>
        <RiskBadge ask={ask} />
        <TimeLeft ask={ask} />
      </div>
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
            <Marked text={gistOf(ask)} />
          </p>
        )}
        <div class="end" ref={end} />
      </div>
      {why && <p class="hint why-not">{why}</p>}
      {!why ? (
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
