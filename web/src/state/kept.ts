import { effect, type Signal, signal } from "@preact/signals";

/** A signal that outlasts a reload. Where storage is blocked or full, it is an ordinary signal. */
export function kept<T>(storage: "localStorage" | "sessionStorage", name: string, initial: T): Signal<T> {
  const state = signal(initial);
  try {
    state.value = JSON.parse(window[storage].getItem(`shonin.${name}`) ?? "null") ?? initial;
  } catch {}
  effect(() => {
    const text = JSON.stringify(state.value);
    try {
      window[storage].setItem(`shonin.${name}`, text);
    } catch {}
  });
  return state;
}
