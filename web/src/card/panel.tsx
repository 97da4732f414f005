import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../language.js";
import { useSettled } from "./guards.js";

interface PanelProps {
  title: string;
  /** When it changes, the panel's buttons wait again. */
  stage?: string;
  onClose(): void;
  children(settled: boolean): ComponentChildren;
}

/** A second step, drawn above the card's buttons so that a second tap in the same place cannot complete it. */
export function Panel({ title, stage = "", onClose, children }: PanelProps): VNode {
  const panel = useRef<HTMLDivElement>(null);
  const settled = useSettled(panel, stage);
  // The panel takes the focus, never a button that allows.
  useLayoutEffect(() => {
    panel.current?.focus();
  }, [stage]);
  return (
    <div
      class="lasting"
      role="dialog"
      aria-labelledby="lasting-title"
      tabIndex={-1}
      ref={panel}
      onKeyDown={({ key }) => key === "Escape" && onClose()}
    >
      <header>
        <h3 id="lasting-title">{title}</h3>
        <button type="button" class="link" onClick={onClose}>
          {t("Back", "戻る")}
        </button>
      </header>
      {children(settled)}
    </div>
  );
}
