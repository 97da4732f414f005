import type { Background, Feature } from "../server/feature.js";
import type { Hub } from "../server/hub.js";
import type { ActivityFeed } from "./feed.js";
import type { Sessions } from "./sessions.js";

const SWEEP_MS = 1000;

interface Needs {
  activity: ActivityFeed;
  sessions: Sessions;
  hub: Pick<Hub, "broadcast">;
  background: Background;
}

export function sessionFeature({ activity, sessions, hub, background }: Needs): Feature {
  sessions.on("changed", (session) => hub.broadcast("session", session));
  const sweep = async (): Promise<void> => sessions.sweep(performance.now());
  const sweeping = setInterval(() => background(sweep()), SWEEP_MS);
  return {
    handlers: {
      "conversation.activity": ({ conversation, before }) => activity.recent(conversation, before),
      "sessions.list": () => sessions.list(),
      "sessions.reply": ({ id, text }) => sessions.reply(id, text),
      "sessions.stop": ({ id }) => sessions.stop(id),
    },
    stop: () => clearInterval(sweeping),
  };
}
