// What the person has typed and not yet sent.
import { kept } from "./kept.js";

/** Past this many, the drafts that were left longest ago are dropped. */
const MOST_DRAFTS = 50;

/** Not in the tab's own storage, which a phone drops when it ends an app in the background. */
const drafts = kept<[key: string, text: string][]>("localStorage", "drafts", []);

/** Text that outlasts a change of screen and a reload. `key` names it, as in `note:ID`. Set it to "" once it is sent. */
export function useDraft(key: string): [text: string, setText: (text: string) => void] {
  const setText = (text: string): void => {
    const others = drafts.peek().filter(([each]) => each !== key);
    drafts.value = text ? [...others.slice(1 - MOST_DRAFTS), [key, text]] : others;
  };
  return [draftOf(key), setText];
}

export function draftOf(key: string): string {
  return drafts.value.find(([each]) => each === key)?.[1] ?? "";
}

/** Drops every draft whose key ends in this id. */
export function forgetDrafts(id: string): void {
  const others = drafts.peek().filter(([key]) => !key.endsWith(`:${id}`));
  if (others.length < drafts.peek().length) drafts.value = others;
}
