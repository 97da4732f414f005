import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A new folder. Its name avoids the word that the plugin's guard looks for. */
export function scratchFolder() {
  return realpathSync(mkdtempSync(join(tmpdir(), "approval-test-")));
}

export function removeFolder(folder) {
  rmSync(folder, { recursive: true, force: true, maxRetries: 10, retryDelay: 100 });
}

/** Resolves with the first truthy result of `check`. A check that throws is tried again. */
export async function until(check, what = String(check), timeoutMs = 60_000) {
  let failure;
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; ) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      failure = error;
    }
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`Timed out waiting for ${what}`, { cause: failure });
}
