// A pane of the frame, which remembers how far each screen in it was scrolled.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { kept } from "../state/kept.js";

const places = kept<Record<string, number>>("sessionStorage", "places", {});
const PERSONS_EVENTS = ["wheel", "pointerdown", "keydown"];

interface PaneProps {
  /** Names the screen that it holds. */
  screen: string;
  side?: boolean;
  children: ComponentChildren;
}

export function Pane({ screen, side, children }: PaneProps): VNode {
  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (pane.current ? keepPlace(pane.current, screen) : undefined), [screen]);
  return (
    <div class={side ? "pane side" : "pane"} ref={pane}>
      {children}
    </div>
  );
}

/** A screen's rows arrive bit by bit, so the place is sought until it is reached or the person takes over. */
function keepPlace(pane: HTMLElement, screen: string): () => void {
  let wanted = places.peek()[screen] ?? 0;
  const scroller = (): Element | null => pane.querySelector(":scope > .screen");
  const seek = (): void => {
    const list = scroller();
    if (list && wanted > 0) list.scrollTop = wanted;
    if (wanted - (list?.scrollTop ?? 0) < 1) giveUp();
  };
  const arrivals = new MutationObserver(seek);
  const giveUp = (): void => {
    wanted = 0;
    arrivals.disconnect();
  };
  const note = ({ target }: Event): void => {
    const list = scroller();
    if (list && list === target && wanted === 0)
      places.value = { ...places.peek(), [screen]: list.scrollTop };
  };
  const leaving = new AbortController();
  const options = { capture: true, passive: true, signal: leaving.signal };
  for (const event of PERSONS_EVENTS) pane.addEventListener(event, giveUp, options);
  pane.addEventListener("scroll", note, options);
  arrivals.observe(pane, { childList: true, subtree: true });
  seek();
  return () => {
    leaving.abort();
    giveUp();
  };
}
