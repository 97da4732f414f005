import { signal } from "@preact/signals";
import { type Language, saveLanguage } from "./identity.js";
import type { Bilingual } from "./sdk.js";

export const language = signal<Language>("en");

/** Every phrase is written in both languages where it is used, so neither can be left out. */
export function t(en: string, ja: string): string {
  return language.value === "ja" ? ja : en;
}

export function inLanguage({ en, ja }: Bilingual): string {
  return t(en, ja);
}

export function switchLanguage(): void {
  language.value = language.value === "ja" ? "en" : "ja";
  // Without storage, the choice lasts until the page is closed.
  saveLanguage(language.value).catch(() => {});
}

/** `12秒`, `3分05秒`, `2時間10分`. */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return t(`${seconds}s`, `${seconds}秒`);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  const rest = String((hours > 0 ? minutes : seconds) % 60).padStart(2, "0");
  return hours > 0
    ? t(`${hours}h ${rest}m`, `${hours}時間${rest}分`)
    : t(`${minutes}m ${rest}s`, `${minutes}分${rest}秒`);
}

/** The time of day, with the date unless it is today. */
export function moment(iso: string): string {
  const date = new Date(iso);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(language.value, {
    ...(isToday ? {} : { month: "short", day: "numeric" }),
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
}
