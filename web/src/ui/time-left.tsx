import type { VNode } from "preact";
import { duration, t } from "../language.js";
import type { Ask } from "../sdk.js";
import { now } from "../state/bridge.js";

const HURRY_MS = 30_000;

export function TimeLeft({ ask }: { ask: Ask }): VNode {
  const left = Date.parse(ask.expiresAt) - now.value;
  return (
    <span class={left < HURRY_MS ? "timer left hurry" : "timer left"} role="timer">
      {left > 0
        ? t(`${duration(left)} left`, `残り ${duration(left)}`)
        : t("About to expire", "まもなく期限切れ")}
    </span>
  );
}
