import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { language } from "../language.js";

const HOLD_MS = 500;

interface PressButtonProps {
  kind: string;
  /** A button that is not ready keeps its place in the tab order, and does nothing. */
  ready: boolean;
  onPress(): void;
  /** Makes it a button that can be held, with a notch to show that. */
  onHold?: (() => void) | undefined;
  children: ComponentChildren;
}

/** A button that acts only on a short press that began while it was ready. */
export function PressButton({ kind, ready, onPress, onHold, children }: PressButtonProps): VNode {
  const press = useRef<{ at: number; valid: boolean } | null>(null);
  const allows = kind.startsWith("allow");
  const [held, setHeld] = useState(false);

  useEffect(() => {
    if (!held || !ready || !onHold) return;
    const timer = setTimeout(() => {
      if (!press.current?.valid) return;
      press.current.valid = false;
      navigator.vibrate?.(10);
      onHold();
    }, HOLD_MS);
    return () => clearTimeout(timer);
  }, [held, ready]);

  const begin = ({ timeStamp }: Event): void => {
    press.current = { at: timeStamp, valid: ready };
    setHeld(true);
  };
  const release = ({ timeStamp }: Event): void => {
    // The events' own times tell a hold from a tap, even when the page was too busy to run the timer.
    if (press.current && allows && timeStamp - press.current.at >= HOLD_MS) press.current.valid = false;
    setHeld(false);
  };
  const leave = (): void => setHeld(false);

  return (
    <button
      type="button"
      class={`press ${kind}${onHold ? " notched" : ""}${held && ready ? " held" : ""}`}
      aria-disabled={!ready}
      onPointerDown={begin}
      onPointerUp={release}
      onPointerLeave={leave}
      onPointerCancel={leave}
      onBlur={leave}
      onContextMenu={(event) => event.preventDefault()}
      onKeyDown={(event) => {
        if (event.key !== " " && event.key !== "Enter") return;
        if (event.repeat) event.preventDefault();
        else begin(event);
      }}
      onKeyUp={release}
      onClick={({ detail }) => {
        const began = press.current;
        press.current = null;
        // A screen reader's click comes with no press, and counts none.
        if (ready && (began ? began.valid : detail === 0)) onPress();
      }}
    >
      {children}
    </button>
  );
}

/** Allow and Deny show their Japanese word in English too. */
export function Legend({ en, ja }: { en: string; ja: string }): VNode {
  if (language.value === "ja") return <>{ja}</>;
  return (
    <>
      {en} <small lang="ja">{ja}</small>
    </>
  );
}
