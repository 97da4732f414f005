import type { Core, Feature } from "../bridge/core.js";

export function pushFeature(_core: Core): Feature {
  return {};
}
