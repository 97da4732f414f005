import { digestOf } from "../../src/consent/index.js";
import { raised, settled } from "../../src/queue/transitions.js";

/** Logs an ask that expired, with this text as its call. `changes` override the ask's fields. */
export function logAsk(store, shown: string, changes = {}) {
  const seq = store.nextSeq();
  const draft: any = {
    key: `key-${seq}`,
    kind: "approval",
    source: { id: "s1", agent: "claude", name: "laptop" },
    conversation: { id: "c1", name: "" },
    shown,
    digest: digestOf(shown),
    card: { tool: "Bash", summary: { en: "", ja: "" }, specifics: shown },
  };
  const { ask, ...rest } = settled(
    raised(draft, `a${seq}-0`, seq, Date.now()),
    { state: "expired", cause: "timeout" },
    Date.now(),
  );
  const record = { ...rest, ask: { ...ask, ...changes } };
  store.saveClosed(record);
  return record;
}
