// Keeps a copy of the receiver's own files, so that it opens with the bridge out of reach and can say so.
import { worker } from "./scope.js";

const CACHE = "receiver";
/** A bridge on a network that the phone has left gives no answer at all, rather than a refusal. */
const PATIENCE_MS = 4000;

/** Keeps the page and the files that it names. A new release's page drops the files of the old. */
export async function keepPage(response: Response): Promise<void> {
  if (!response.ok || response.redirected) return;
  const cache = await caches.open(CACHE);
  const html = await response.clone().text();
  if (html === (await (await cache.match("/"))?.text())) return;
  const assets: string[] = html.match(/\/assets\/[\w.-]+/g) ?? [];
  if (assets.length === 0) return;
  for (const old of await cache.keys()) await cache.delete(old);
  await cache.addAll([...new Set(assets)]);
  await cache.put("/", response);
}

export function serve(event: FetchEvent): void {
  const { origin, pathname } = new URL(event.request.url);
  if (origin !== worker.location.origin || event.request.method !== "GET") return;
  if (pathname === "/" && event.request.mode === "navigate") event.respondWith(page(event));
  else if (pathname.startsWith("/assets/")) event.respondWith(asset(event));
}

/** The bridge's page whenever it answers. The copy stands in for silence, and for a proxy's error. */
async function page(event: FetchEvent): Promise<Response> {
  const fresh = fetch(event.request);
  event.waitUntil(fresh.then((response) => keepPage(response.clone())).catch(() => {}));
  const silence = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fresh.catch(() => undefined), silence]);
  if (response && response.status < 500) return response;
  return (await copyOf("/")) ?? fresh;
}

/** These are named by their content, so a copy is never out of date. */
async function asset(event: FetchEvent): Promise<Response> {
  const kept = await copyOf(event.request.url);
  if (kept) return kept;
  const response = await fetch(event.request);
  if (response.ok && !response.redirected) {
    const copy = response.clone();
    event.waitUntil(caches.open(CACHE).then((cache) => cache.put(event.request.url, copy)));
  }
  return response;
}

function copyOf(url: string): Promise<Response | undefined> {
  return caches.match(url, { ignoreVary: true }).catch(() => undefined);
}
