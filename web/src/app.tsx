import { effect, signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { language, switchLanguage, t } from "./language.js";
import { joining } from "./pairing/joining.js";
import { Pairing } from "./pairing/pairing.js";
import { Parked } from "./pal.js";
import { Home } from "./screens/home.js";
import { Queue, Together } from "./screens/queue.js";
import { SIDE_SCREENS } from "./screens/side.js";
import { connection, me, waiting } from "./state/bridge.js";
import { kept } from "./state/kept.js";
import { linkTo, parked, route } from "./state/route.js";
import { Banners, Lamp } from "./status.js";
import { Pane } from "./ui/pane.js";
import { Figure } from "./ui/parts.js";

const wideQuery = matchMedia("(min-width: 900px) and (min-height: 501px)");
/** With room for both, the card stays beside whichever other screen is open. */
const wide = signal(wideQuery.matches);
wideQuery.addEventListener("change", ({ matches }) => {
  wide.value = matches;
});

/** The screen that stands beside the card. */
const lastSide = kept("sessionStorage", "side", { name: "log", value: "" });
effect(() => {
  if (SIDE_SCREENS.has(route.value.name)) lastSide.value = route.value;
});

export function App(): VNode | null {
  const { step } = joining.value;
  if (step === "starting") return null;
  if (step !== "joined" || connection.value === "refused") {
    return (
      <Frame>
        <Pairing />
      </Frame>
    );
  }
  if (parked.value) return <Parked />;
  return me.value ? (
    <Receiver />
  ) : (
    <Frame connected>
      <div class="screen welcome idle">
        <Figure />
        <h1>{t("Connecting…", "接続しています…")}</h1>
      </div>
    </Frame>
  );
}

function Receiver(): VNode {
  const { name, value } = route.value;
  const onSide = SIDE_SCREENS.has(name);
  const beside = onSide ? route.value : lastSide.value;
  const side = onSide || wide.value ? SIDE_SCREENS.get(beside.name) : undefined;
  return (
    <Frame connected tabs={<Tabs current={side?.tab ?? ""} />}>
      {(!onSide || wide.value) && (
        <Pane key="asks" screen={name === "queue" ? name : ""}>
          {name === "queue" ? (
            <Queue />
          ) : name === "all" ? (
            <Together key={value} conversation={value} />
          ) : (
            <Home />
          )}
        </Pane>
      )}
      {side && (
        <Pane side key={linkTo(beside.name, beside.value)} screen={beside.name}>
          <side.Screen value={beside.value} />
        </Pane>
      )}
    </Frame>
  );
}

interface FrameProps {
  connected?: boolean;
  tabs?: VNode;
  children: ComponentChildren;
}

function Frame({ connected, tabs, children }: FrameProps): VNode {
  const park = (): void => {
    parked.value = true;
  };
  return (
    <div class={tabs ? "receiver" : "receiver bare"}>
      <header class="top">
        <span class="brand">Shōnin</span>
        <span class="grow">{connected && <Lamp />}</span>
        <button
          type="button"
          class="link"
          lang={language.value === "ja" ? "en" : "ja"}
          onClick={switchLanguage}
        >
          {t("日本語", "English")}
        </button>
        {tabs && (
          <button type="button" class="link" onClick={park}>
            {t("Park", "たたむ")}
          </button>
        )}
      </header>
      {tabs}
      {connected && <Banners />}
      <main>{children}</main>
    </div>
  );
}

function Tabs({ current }: { current: string }): VNode {
  const count = waiting.value.length;
  const tabs = {
    "": t("Asks", "承認待ち"),
    sessions: t("Sessions", "セッション"),
    log: t("Log", "受信記録"),
    rules: t("Rules", "ルール"),
    devices: t("Devices", "端末"),
  };
  return (
    <nav class="tabs">
      {Object.entries(tabs).map(([name, label]) => (
        <a href={linkTo(name)} aria-current={name === current ? "page" : undefined}>
          {label}
          {name === "" && (
            <span aria-live="polite">
              {count > 0 && <span class="count">{count > 99 ? "99+" : count}</span>}
            </span>
          )}
        </a>
      ))}
    </nav>
  );
}
