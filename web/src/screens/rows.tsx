import type { VNode } from "preact";
import { t } from "../language.js";
import type { Ask } from "../sdk.js";

/** A list draws only the oldest of the open asks, since each row has a running timer. */
export const MOST_OPEN_ROWS = 100;

export function Unlisted({ among }: { among: Ask[] }): VNode | null {
  const count = among.length - MOST_OPEN_ROWS;
  return count > 0 ? (
    <p class="hint">{t(`${count} newer asks also wait.`, `このあとに${count}件が待っています。`)}</p>
  ) : null;
}
