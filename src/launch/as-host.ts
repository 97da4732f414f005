import type { ShoninClient } from "../client/index.js";
import { hostAccess, withBridge } from "../home/access.js";
import { shoninHome } from "../home/paths.js";
import { ensureBridge } from "./starter.js";

/** Calls this home's bridge as its host, and starts it first if none runs. */
export async function asHost<T>(work: (client: ShoninClient) => Promise<T>): Promise<T> {
  await ensureBridge(shoninHome(), true);
  return withBridge(hostAccess(), work);
}
