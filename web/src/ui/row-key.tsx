// A key in a list. When rows come or go, another key slides under the finger, so all of them rest for a moment.
import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { online } from "../state/bridge.js";
import { Problem } from "./parts.js";
import { useAction } from "./use-query.js";

/** As on a card: longer than a double tap. */
const SETTLE_MS = 700;

const isSteady = signal(true);
let settling: ReturnType<typeof setTimeout> | undefined;

/** `layout` is whatever decides where the keys stand, such as the ids of the rows. It is undefined until read. */
export function useShift(layout: unknown): void {
  const now = JSON.stringify(layout);
  const before = useRef(now);
  useLayoutEffect(() => {
    const hasMoved = before.current !== undefined && before.current !== now;
    before.current = now;
    if (!hasMoved) return;
    isSteady.value = false;
    clearTimeout(settling);
    settling = setTimeout(() => (isSteady.value = true), SETTLE_MS);
  }, [now]);
}

interface RowKeyProps {
  act(): Promise<unknown>;
  danger?: boolean;
  disabled?: boolean;
  label?: string;
  children: ComponentChildren;
}

/** It is followed by why it last failed. */
export function RowKey({ act, danger, disabled, label, children }: RowKeyProps): VNode {
  const { busy, error, run } = useAction();
  const isOff = disabled || busy || !online.value || !isSteady.value;
  // The list is read again only after the reply, and the key must not come back on meanwhile.
  const press = (): void =>
    run(() => act().then(() => new Promise((rested) => setTimeout(rested, SETTLE_MS))));
  return (
    <>
      <button
        type="button"
        class={danger ? "button danger" : "button"}
        aria-label={label}
        aria-disabled={isOff}
        onClick={() => isOff || press()}
      >
        {children}
      </button>
      <Problem error={error} />
    </>
  );
}
