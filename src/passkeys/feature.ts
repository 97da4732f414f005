import type { Core, Feature } from "../bridge/core.js";

export function passkeyFeature(_core: Core): Feature {
  return {};
}
