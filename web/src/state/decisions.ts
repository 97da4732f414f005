// Sends decisions, and remembers which of them met with silence or a refusal.
import { batch, computed, effect, signal } from "@preact/signals";
import { passkeyFor } from "../reach/index.js";
import { type Ask, type Decision, type ErrorCode, ShoninError, type SignedDecision } from "../sdk.js";
import { client, mirror, online, openAsks, waiting } from "./bridge.js";
import { forgetDrafts } from "./drafts.js";
import { kept } from "./kept.js";

/** Asks whose decision got no clear reply. One that is `unread` takes no decision until it is read again. */
export const doubts = kept<Record<string, "unread" | "read">>("sessionStorage", "doubts", {});
/** The asks whose decision is on its way. */
export const sending = signal<Ask[]>([]);
/** Why the last attempt failed, for each ask that it failed for. */
const refusals = signal<Record<string, unknown>>({});
/** The ask that last left the screen, with its outcome. */
export const receipt = signal<Ask | null>(null);

/** The one being answered, or else the oldest that waits, or else one whose outcome is still open. */
export const frontAsk = computed<Ask | undefined>(
  () =>
    openAsks.value.find(({ id }) => sending.value.some((ask) => ask.id === id)) ??
    waiting.value[0] ??
    openAsks.value[0],
);

/** An ask that must be read again comes before all others, even if it has closed meanwhile. */
export const doubted = computed(() => Object.keys(doubts.value).find((id) => doubts.value[id] === "unread"));

/** The receipt, when what happened is not what the person chose. */
export const surprise = computed(() => {
  const ask = receipt.value;
  return ask && (ask.ranAnyway || refusalOf(ask.id)) ? ask : null;
});

/** The open ask that was on the screen last, and whether it still is. */
let watched: { id: string; isInView: boolean } | null = null;

/** Says that this open ask is on the screen, so that the receipt will be its own. Returns what says that it has left. */
export function watch(id: string): () => void {
  const mine = { id, isInView: true };
  watched = mine;
  return () => {
    mine.isInView = false;
  };
}

/** A denial that came too late gives way only to an ask that the person was looking at. */
function isDueReceipt(id: string): boolean {
  return id === watched?.id && (watched.isInView || !receipt.peek()?.ranAnyway);
}

function renewReceipt(id: string): void {
  const before = receipt.peek();
  client.call("asks.get", { id }).then(
    (ask) => {
      if (receipt.peek() === before && ask.settledAt) receipt.value = ask;
    },
    () => {},
  );
}

// The watched ask may have closed while the connection was down, and so with no event.
effect(() => {
  const open = openAsks.value;
  const id = watched?.id;
  if (!id || open.some((ask) => ask.id === id)) return;
  if (receipt.peek()?.id !== id && isDueReceipt(id)) {
    receipt.value = null;
    renewReceipt(id);
  }
  watched = null;
});

// So may the receipt's call have ended.
effect(() => {
  const id = receipt.peek()?.id;
  if (online.value && id) renewReceipt(id);
});

/** A closed ask can still change: it gets its result, and one denied here may turn out to have run. */
export function followAmendments(): void {
  client.on("closed", (ask) => {
    forgetDrafts(ask.id);
    const ranAnyway = ask.ranAnyway && ask.by?.id === client.me?.id;
    if (ask.id === receipt.value?.id || isDueReceipt(ask.id) || ranAnyway) receipt.value = ask;
  });
  client.on("result", (ask) => {
    if (ask.id === receipt.value?.id) receipt.value = ask;
  });
}

export function refusalOf(id: string): unknown {
  return refusals.value[id];
}

export function isUnclear({ id, state }: Ask): boolean {
  return doubts.value[id] === "unread" || state === "unknown";
}

/** Sends one decision for each ask. Resolves with whether the source confirmed them all. */
export async function decide(asks: Ask[], decision: Decision): Promise<boolean> {
  if (sending.value.some(({ id }) => asks.some((ask) => ask.id === id))) return false;
  batch(() => {
    sending.value = [...sending.value, ...asks];
    refusals.value = {};
  });
  const results = await send(asks, decision).catch((error: unknown) => asks.map(({ id }) => ({ id, error })));
  batch(() => {
    mirror();
    sending.value = sending.value.filter((ask) => !asks.includes(ask));
    for (const result of results) note(result);
  });
  return results.every(({ error }) => !error);
}

interface Result {
  id: string;
  ask?: Ask | null;
  error?: unknown;
}

async function send(asks: Ask[], decision: Decision): Promise<Result[]> {
  const decisions: SignedDecision[] = [];
  for (const ask of asks) {
    decisions.push(
      await client.sign(ask, { ...decision, passkey: passkeyFor(client, ask, decision.choice) }),
    );
  }
  const [only, ...others] = decisions;
  if (only && others.length === 0) {
    const ask = await client.call("asks.decide", only);
    return [{ id: ask.id, ask }];
  }
  return (await client.call("asks.decideAll", { decisions })).map(({ id, ask, error }) => ({
    id,
    error: error && new ShoninError(error.code as ErrorCode, error.message, ask ? { ask } : {}),
    ask,
  }));
}

function note({ id, ask, error }: Result): void {
  if (error instanceof ShoninError && error.code === "outcome_unknown") {
    doubts.value = { ...doubts.value, [id]: "unread" };
    return;
  }
  const latest = error instanceof ShoninError ? error.details.ask : ask;
  // An amendment or a result can overtake the reply, which then holds the older news.
  const amended = receipt.value?.id === id && (receipt.value.ranAnyway || receipt.value.result);
  if (latest?.settledAt && !amended) receipt.value = latest;
  if (error) refusals.value = { ...refusals.value, [id]: error };
}

/** Reads the ask afresh. Gives nothing if the bridge cannot be asked, and the doubt then stands. */
export async function reread(id: string): Promise<Ask | undefined> {
  try {
    const ask = await client.call("asks.get", { id });
    batch(() => {
      doubts.value = { ...doubts.value, [id]: "read" };
      refusals.value = {};
    });
    return ask;
  } catch (error) {
    refusals.value = { [id]: error };
    return undefined;
  }
}
