// Where the person is. It lives in the address's fragment, so Back works and a notification can link to an ask.
import { computed, signal } from "@preact/signals";
import { kept } from "./kept.js";

const fragment = signal(location.hash.slice(1));
addEventListener("hashchange", () => {
  fragment.value = location.hash.slice(1);
});

/** `#ask=ID` has the name `ask` and the value `ID`. The oldest ask's card has the empty name. */
export const route = computed(() => {
  const [name = "", value = ""] = [...new URLSearchParams(fragment.value)][0] ?? [];
  return { name, value };
});

/** Whether the app is folded to the pal. */
export const parked = kept("localStorage", "parked", false);

export function linkTo(name: string, value?: string): string {
  return value ? `#${name}=${encodeURIComponent(value)}` : `#${name}`;
}

export function go(name: string, value?: string): void {
  location.hash = linkTo(name, value);
  fragment.value = location.hash.slice(1);
}

/** Returns to the oldest ask, and leaves no step in the history. */
export function goHome(): void {
  history.replaceState(null, "", "/");
  fragment.value = "";
}

export function openAsk(id: string): void {
  parked.value = false;
  go("ask", id);
}
