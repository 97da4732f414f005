// What a hook watches on this machine while its ask waits.
import type { Caution } from "../../protocol/ask.js";
import type { Seat } from "../profile.js";
import { watchKeys } from "./presence.js";
import { type Workplace, workplaceOf } from "./repo.js";

const KEYS_MS = 200;
const REPO_MS = 2000;

export interface Vigil {
  seat: Seat;
  folder: string;
  workplace: Workplace;
  /** The agent shows no prompt of its own until the hook has ended. */
  hidesPrompt: boolean;
}

/** Returns a function that ends the watch. Each of `act`'s members is called at most once for each cause. */
export function keepVigil(
  { seat, folder, workplace, hidesPrompt }: Vigil,
  act: { caution(caution: Caution): void; handBack(): void },
): () => void {
  const hasTyped = watchKeys(seat.isInteractive ? seat.terminals : []);
  const keys = setInterval(() => {
    if (!hasTyped()) return;
    clearInterval(keys);
    if (hidesPrompt) act.handBack();
    else act.caution("maybe_answered");
  }, KEYS_MS);
  const endWatch = watchRepo(folder, workplace, () => act.caution("repo_moved"));
  return () => {
    clearInterval(keys);
    endWatch();
  };
}

/** Calls `moved` once if the repo leaves this position. Returns a function that ends the watch. */
export function watchRepo(folder: string, { position: before }: Workplace, moved: () => void): () => void {
  const watch = setInterval(async () => {
    const { position } = await workplaceOf(folder);
    // Git says nothing when it fails, and that is no move.
    if (!position || !before || position === before) return;
    clearInterval(watch);
    moved();
  }, REPO_MS);
  return () => clearInterval(watch);
}
