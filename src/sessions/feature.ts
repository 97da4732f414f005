import type { Feature } from "../server/feature.js";
import type { ActivityFeed } from "./feed.js";

export function sessionFeature({ activity }: { activity: ActivityFeed }): Feature {
  return { handlers: { "conversation.activity": ({ conversation }) => activity.recent(conversation) } };
}
