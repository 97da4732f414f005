// Live copies of the sessions and of one session's history: a read on each connection, and then events.
// Replies and events share one ordered socket, so whichever arrives later is the newer.
import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import type { Activity, Ask, Session } from "../sdk.js";
import { client, online } from "../state/bridge.js";

/** As many lines as `conversation.activity` gives at once. */
const LINES_A_PAGE = 200;
const ASKS_A_PAGE = 50;

/** Null until first read. It is kept between screens, so that going back draws the list at once. */
const known = signal<Session[] | null>(null);

export function useSessions(): { sessions: Session[] | null; error: unknown } {
  const [error, setError] = useState<unknown>(null);
  useEffect(() => {
    if (!online.value) return;
    setError(null);
    client.call("sessions.list", {}).then((all) => (known.value = all), setError);
    return client.on("session", (session) => {
      known.value &&= [session, ...known.value.filter(({ id }) => id !== session.id)];
    });
  }, [online.value]);
  return { sessions: known.value, error };
}

export function belongsTo(ask: Ask, session: string): boolean {
  return ask.session?.id === session || ask.conversation.id === session;
}

interface Pages {
  /** Oldest first. */
  lines: Activity[];
  hasOlderLines: boolean;
  /** The closed ones. */
  asks: Ask[];
  olderAsks: number | null;
}

export interface History {
  /** Oldest first. Undefined until first read. */
  items?: (Activity | Ask)[];
  error: unknown;
  /** Absent once the start has been reached. */
  readOlder?(): Promise<void>;
}

export function useHistory(id: string | undefined): History {
  const [pages, setPages] = useState<Pages>();
  const [error, setError] = useState<unknown>(null);
  const change = (next: (old: Pages) => Partial<Pages>): void =>
    setPages((old = { lines: [], hasOlderLines: false, asks: [], olderAsks: null }) => ({
      ...old,
      ...next(old),
    }));

  /** Without `before`, it starts afresh, since a gap may have opened while the device was away. */
  async function readLines(conversation: string, before?: number): Promise<void> {
    const page = await client.call("conversation.activity", { conversation, before });
    change(({ lines }) => ({
      lines:
        before === undefined ? page : [...page.filter(({ seq }) => seq < (lines[0]?.seq ?? 0)), ...lines],
      hasOlderLines: page.length === LINES_A_PAGE,
    }));
  }
  async function readAsks(session: string, before?: number): Promise<void> {
    const page = await client.call("log.list", { session, before, limit: ASKS_A_PAGE });
    change(({ asks }) => ({
      asks: withAsks(before === undefined ? [] : asks, page.asks),
      olderAsks: page.next,
    }));
  }

  useEffect(() => setPages(undefined), [id]);
  useEffect(() => {
    if (!online.value || !id) return;
    setError(null);
    Promise.all([readLines(id), readAsks(id)]).catch(setError);
    const takeAsk = (ask: Ask): void => {
      if (belongsTo(ask, id)) change(({ asks }) => ({ asks: withAsks(asks, [ask]) }));
    };
    const stops = [
      client.on("activity", (line) => {
        if (line.conversation === id) change(({ lines }) => ({ lines: [...lines, line] }));
      }),
      client.on("closed", takeAsk),
      client.on("result", takeAsk),
    ];
    return () => {
      for (const stop of stops) stop();
    };
  }, [online.value, id]);

  if (!pages || !id) return { error };
  const { lines, hasOlderLines, asks, olderAsks } = pages;
  const readOlder = async (): Promise<void> => {
    await Promise.all([hasOlderLines && readLines(id, lines[0]?.seq), olderAsks && readAsks(id, olderAsks)]);
  };
  // Before the oldest line that has been read, asks would stand without what was said around them.
  const start = hasOlderLines ? (lines[0]?.at ?? "") : "";
  const items = [...lines, ...asks]
    .filter((item) => timeOf(item) >= start)
    .sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
  return { items, error, readOlder: hasOlderLines || olderAsks ? readOlder : undefined };
}

function withAsks(old: Ask[], newer: Ask[]): Ask[] {
  return [...new Map([...old, ...newer].map((ask) => [ask.id, ask])).values()];
}

function timeOf(item: Activity | Ask): string {
  return "at" in item ? item.at : item.createdAt;
}
