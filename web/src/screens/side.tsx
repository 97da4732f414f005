// The screens besides the asks. No card needs their scripts, so each loads when it is first opened.
import type { FunctionComponent, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../language.js";
import { online } from "../state/bridge.js";
import { Problem } from "../ui/parts.js";

/** `value` is what follows `=` in the address. */
type Screen = FunctionComponent<{ value: string }>;

const Rules = whenLoaded(async () => (await import("../rules/screen.js")).Rules);

/** By the name in the address. */
export const SIDE_SCREENS = new Map<string, { tab: string; Screen: Screen }>([
  [
    "sessions",
    { tab: "sessions", Screen: whenLoaded(async () => (await import("../sessions/list.js")).Sessions) },
  ],
  [
    "session",
    { tab: "sessions", Screen: whenLoaded(async () => (await import("../sessions/session.js")).OneSession) },
  ],
  ["chat", { tab: "sessions", Screen: whenLoaded(async () => (await import("../sessions/chat.js")).Chat) }],
  ["log", { tab: "log", Screen: whenLoaded(async () => (await import("./log.js")).Log) }],
  ["rules", { tab: "rules", Screen: Rules }],
  ["grants", { tab: "rules", Screen: Rules }],
  ["devices", { tab: "devices", Screen: whenLoaded(async () => (await import("./devices.js")).Devices) }],
]);

function whenLoaded(load: () => Promise<Screen>): Screen {
  let Loaded: Screen | undefined;
  return function Loading({ value }): VNode {
    const [outcome, setOutcome] = useState<"loaded" | "failed">();
    useEffect(() => {
      // A browser remembers a failed import until the page is reloaded, so none is tried with the bridge away.
      if (Loaded || !online.value) return;
      load().then(
        (screen) => {
          Loaded = screen;
          setOutcome("loaded");
        },
        () => setOutcome("failed"),
      );
    }, [online.value]);
    if (Loaded) return <Loaded value={value} />;
    const failure = t(
      "This screen could not be loaded. Reload the page.",
      "この画面を読み込めません。再読み込みしてください。",
    );
    return (
      <div class="screen">
        <h1 class="unseen">{t("Reading…", "読み込み中…")}</h1>
        <Problem error={outcome === "failed" && failure} />
      </div>
    );
  };
}
