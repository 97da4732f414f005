import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** Chromium's own traffic (updates, sync, push registration) would leave the machine. */
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-domain-reliability",
  "--disable-sync",
  "--no-pings",
  "--no-proxy-server",
];

const FEATURES_OFF = [
  // The address bar's hidden pages take a second of CPU time in each new window.
  ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "WebUIReloadButton"],
  // This list replaces Playwright's, so it repeats those that change navigation or use the network.
  ["AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades", "PaintHolding"],
  ["AimEnabled", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch"],
  ["HttpsFirstBalancedModeAutoEnable", "LensOverlay"],
].flat();

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
export const DESKTOP = { viewport: { width: 1280, height: 800 } };

/**
 * Options for `chromium.launch` or `launchPersistentContext`. No name resolves but `localhost` and those
 * under it or under `.test`, which all lead to loopback.
 */
export function launchOptions(args: string[] = []) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(
    existsSync,
  );
  if (!executablePath) throw new Error(`Chromium is needed on PATH, as one of: ${NAMES.join(", ")}.`);
  const names = "MAP *.test 127.0.0.1, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND";
  const rules = `--host-resolver-rules=${names}, EXCLUDE localhost, EXCLUDE 127.0.0.1`;
  return { executablePath, args: [...QUIET, `--disable-features=${FEATURES_OFF.join()}`, rules, ...args] };
}

export function launchBrowser(args: string[] = []) {
  return chromium.launch(launchOptions(args));
}
