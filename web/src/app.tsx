import { signal } from "@preact/signals";
import type { ComponentChildren, FunctionComponent, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { language, switchLanguage, t } from "./language.js";
import { joining } from "./pairing/joining.js";
import { Pairing } from "./pairing/pairing.js";
import { Parked } from "./pal.js";
import { Chat } from "./screens/chat.js";
import { Home } from "./screens/home.js";
import { Log } from "./screens/log.js";
import { Queue, Together } from "./screens/queue.js";
import { connection, me, waiting } from "./state/bridge.js";
import { linkTo, parked, route } from "./state/route.js";
import { Banners, Lamp } from "./status.js";
import { Figure, Problem } from "./ui/parts.js";

const wideQuery = matchMedia("(min-width: 900px)");
/** With room for both, the card stays beside whichever other screen is open. */
const wide = signal(wideQuery.matches);
wideQuery.addEventListener("change", ({ matches }) => {
  wide.value = matches;
});

const SIDE_SCREENS = new Map<string, FunctionComponent>([
  ["log", Log],
  ["chat", Chat],
  ["grants", whenLoaded(async () => (await import("./rules/screen.js")).Rules)],
  ["devices", whenLoaded(async () => (await import("./screens/devices.js")).Devices)],
]);
let lastSide = "log";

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
  if (onSide) lastSide = name;
  const side = onSide || wide.value ? lastSide : "";
  const Side = SIDE_SCREENS.get(side);
  return (
    <Frame connected tabs={<Tabs current={side} />}>
      {(!onSide || wide.value) && (
        <div class="pane" key="asks">
          {name === "queue" ? (
            <Queue />
          ) : name === "all" ? (
            <Together key={value} conversation={value} />
          ) : (
            <Home />
          )}
        </div>
      )}
      {Side && (
        <div class="pane side" key={side}>
          <Side />
        </div>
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
    log: t("Log", "受信記録"),
    chat: t("Chat", "会話"),
    grants: t("Rules", "ルール"),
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

/** For a screen whose script no card needs. */
function whenLoaded(load: () => Promise<FunctionComponent>): FunctionComponent {
  return function Loaded() {
    const [screen, setScreen] = useState<VNode | null>(null);
    useEffect(() => {
      const failure = t(
        "This screen could not be loaded. Reload the page.",
        "この画面を読み込めません。再読み込みしてください。",
      );
      load().then(
        (Screen) => setScreen(<Screen />),
        () =>
          setScreen(
            <div class="screen">
              <Problem error={failure} />
            </div>,
          ),
      );
    }, []);
    return screen;
  };
}
