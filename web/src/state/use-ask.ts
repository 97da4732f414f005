import { useLayoutEffect, useState } from "preact/hooks";
import type { Ask } from "../sdk.js";
import { useQuery } from "../ui/use-query.js";
import { client, openAsks } from "./bridge.js";

interface Followed {
  ask: Ask | undefined;
  error: unknown;
  /** Takes a copy that the caller has just read. */
  show(ask: Ask): void;
}

/** One ask as it stands. The queue holds an open one; a closed one is read from the bridge. `id` must not change. */
export function useAsk(id: string): Followed {
  const open = openAsks.value.find((ask) => ask.id === id);
  const [last, setLast] = useState(open);
  // A chat that goes on takes the retry away from its expired call.
  const { data, error } = useQuery(
    async () => open ?? client.call("asks.get", { id }),
    last?.canRetry ? ["activity"] : [],
    [!open, last?.canRetry],
  );
  useLayoutEffect(() => {
    if (open) setLast(open);
  }, [open]);
  useLayoutEffect(() => {
    if (data?.settledAt) setLast((known) => (known?.result && !data.result ? known : data));
  }, [data]);
  useLayoutEffect(() => {
    const stops = (["closed", "result"] as const).map((event) =>
      client.on(event, (ask) => ask.id === id && setLast(ask)),
    );
    return () => {
      for (const stop of stops) stop();
    };
  }, []);
  return { ask: open ?? last, error, show: setLast };
}
