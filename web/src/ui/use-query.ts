import { useEffect, useState } from "preact/hooks";
import type { EventName } from "../sdk.js";
import { client, online } from "../state/bridge.js";

/** A burst of events, or of keystrokes in a search, leads to one read. */
const GATHER_MS = 120;

interface Query<T> {
  data?: T;
  error?: unknown;
}

/** Reads from the bridge, and again on each connection, on these events, and when `inputs` change. */
export function useQuery<T>(read: () => Promise<T>, events: EventName[], inputs: unknown[] = []): Query<T> {
  const [query, setQuery] = useState<Query<T>>({});
  const isOnline = online.value;
  useEffect(() => {
    if (!isOnline) return;
    let latest = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const run = async (): Promise<void> => {
      timer = undefined;
      const turn = ++latest;
      const next = await read().then(
        (data) => ({ data }),
        (error: unknown) => ({ error }),
      );
      if (turn === latest) setQuery(next);
    };
    const soon = (): void => {
      timer ??= setTimeout(run, GATHER_MS);
    };
    if (query.data === undefined) void run();
    else soon();
    const stops = events.map((event) => client.on(event, soon));
    return () => {
      latest++;
      clearTimeout(timer);
      for (const stop of stops) stop();
    };
  }, [isOnline, ...inputs]);
  return query;
}

interface Action {
  busy: boolean;
  error: unknown;
  run(work: () => Promise<unknown>): void;
}

/** Something that the person asks for: whether it is under way, and why it last failed. */
export function useAction(): Action {
  const [state, setState] = useState({ busy: false, error: null as unknown });
  return {
    ...state,
    run(work) {
      setState({ busy: true, error: null });
      work().then(
        () => setState({ busy: false, error: null }),
        (error: unknown) => setState({ busy: false, error }),
      );
    },
  };
}
