// What stands between a stray tap and an allow.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Longer than a double tap, and than the time in which a finger already on its way can be stopped. */
const SETTLE_MS = 700;

/**
 * False for a moment after the element appears, after `state` changes, and after its window comes back to
 * the front. The element may be in the pal's floating window, so its own window is used.
 */
export function useSettled(element: RefObject<HTMLElement | null>, state: string): boolean {
  const [settledOn, setSettledOn] = useState<string | null>(null);
  useLayoutEffect(() => {
    const page = element.current?.ownerDocument ?? document;
    const view = page.defaultView ?? window;
    let timer: number | undefined;
    const restart = (): void => {
      view.clearTimeout(timer);
      setSettledOn(null);
      if (!page.hidden) timer = view.setTimeout(() => setSettledOn(state), SETTLE_MS);
    };
    restart();
    page.addEventListener("visibilitychange", restart);
    return () => {
      view.clearTimeout(timer);
      page.removeEventListener("visibilitychange", restart);
    };
  }, [state]);
  return settledOn === state;
}

/** Whether the marked element has been in view. It is null until that has first been measured. */
export function useSeen(): [mark: RefObject<HTMLDivElement | null>, seen: boolean | null] {
  const mark = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState<boolean | null>(null);
  useLayoutEffect(() => {
    const element = mark.current;
    if (!element) return;
    const view = element.ownerDocument.defaultView ?? window;
    const observer = new view.IntersectionObserver((entries) => {
      const inView = entries.some(({ isIntersecting }) => isIntersecting);
      setSeen((before) => before || inView);
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [mark, seen];
}
