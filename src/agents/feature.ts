import type { Core, Feature } from "../bridge/core.js";

export function agentFeature(_core: Core): Feature {
  return {};
}
