import { join } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import type { MiddlewareHandler } from "hono";
import { packageRoot } from "../home/paths.js";

/** Serves the built receiver. Files under /assets are named by their content, so only they are cached. */
export function serveReceiver(): MiddlewareHandler {
  const files = serveStatic({ root: join(packageRoot, "dist/web"), precompressed: true });
  return (c, next) => {
    c.header(
      "cache-control",
      c.req.path.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache",
    );
    return files(c, next);
  };
}
