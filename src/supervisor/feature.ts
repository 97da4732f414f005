import type { Core, Feature } from "../bridge/core.js";

export function supervisorFeature(_core: Core): Feature {
  return {};
}
