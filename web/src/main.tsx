import { effect, untracked } from "@preact/signals";
import { render } from "preact";
import { App } from "./app.js";
import { loadLanguage } from "./identity.js";
import { language, t } from "./language.js";
import { resume } from "./pairing/joining.js";
import { client, connection, waiting } from "./state/bridge.js";
import { sending } from "./state/decisions.js";
import { go, goHome, openAsk, parked, route } from "./state/route.js";
import "./styles/base.css";
import "./styles/frame.css";
import "./styles/card.css";
import "./styles/call.css";
import "./styles/buttons.css";
import "./styles/screens.css";
import "./styles/rules.css";
import "./styles/pal.css";

/** After sleep or a change of network, a socket that looks open may be dead. */
function refresh(): void {
  const isLive = connection.value === "online" || connection.value === "reconnecting";
  // Hanging up on a decision would leave its outcome unknown; a passkey's prompt can hide the page meanwhile.
  if (isLive && !document.hidden && sending.value.length === 0) client.refresh().catch(() => {});
}

function showCount(): void {
  const count = waiting.value.length;
  document.title = count > 0 ? `(${count}) ${t("Awaiting approval", "承認待ち")} · Shōnin` : "Shōnin";
  document.documentElement.lang = language.value;
  // Until the bridge has spoken, the badge that the service worker set is the better guess.
  if (connection.value === "online") navigator.setAppBadge?.(count).catch(() => {});
}

function followLinks(): void {
  const { name, value } = route.value;
  if (name === "ask" || name === "session") parked.value = false;
  if (name !== "pair") return;
  untracked(() => void resume(value));
}

async function start(): Promise<void> {
  language.value = await loadLanguage();
  effect(showCount);
  if (route.value.name !== "pair") void resume();
  effect(followLinks);
  document.addEventListener("visibilitychange", refresh);
  for (const event of ["online", "offline"]) addEventListener(event, refresh);
  render(<App />, document.getElementById("root") as HTMLElement);
}

navigator.serviceWorker?.addEventListener("message", ({ data }) => {
  if (data?.type !== "open") return;
  parked.value = false;
  if (typeof data.ask === "string") openAsk(data.ask);
  else if (typeof data.session === "string") go("session", data.session);
  else goHome();
});
void start();
