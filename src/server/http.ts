import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { packageVersion } from "../home/paths.js";
import { limits } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import { parseJson } from "../protocol/parse.js";
import { requestText } from "../protocol/signed-text.js";
import type { Credential } from "./credential.js";
import type { Dispatcher } from "./dispatch.js";
import { checkRequest, securityHeaders, visitorOf } from "./guard.js";
import type { ServerNeeds } from "./needs.js";
import type { Nonces } from "./nonces.js";
import { serveReceiver } from "./receiver.js";

type Env = { Bindings: HttpBindings };

const STRANGER_BYTES = 16_384;

export function httpApp(needs: ServerNeeds, nonces: Nonces, dispatcher: Dispatcher): Hono<Env> {
  const app = new Hono<Env>();
  const version = packageVersion();

  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(securityHeaders)) c.header(name, value);
    checkRequest(c.env.incoming, needs.addresses());
    await next();
  });

  app.get("/healthz", (c) => c.json({ ok: true, version, bridge: needs.bridgeId }));
  app.get("/v1/openapi.json", async (c) => c.json((await import("../protocol/schemas.js")).openApi()));
  app.get("/v1/socket.schema.json", async (c) =>
    c.json((await import("../protocol/schemas.js")).socketSchema()),
  );

  app.post("/v1/:method", async (c) => {
    const name = c.req.param("method");
    const visitor = visitorOf(c.env.incoming);
    c.header("cache-control", "no-store");
    if (dispatcher.describe(name).roles === "anyone") {
      const body = await readBody(c, STRANGER_BYTES);
      return c.json(await dispatcher.call(name, () => parseJson(body || "{}"), visitor));
    }
    const { credential, body } = await authenticate(c, needs, nonces, name);
    return c.json(
      await dispatcher.call(name, () => parseJson(body || "{}"), { ...visitor, credential, peer: null }),
    );
  });

  app.all("/healthz", (c) => takesOnly(c, "GET"));
  app.all("/v1/:method", (c) => dispatcher.describe(c.req.param("method")) && takesOnly(c, "POST"));

  app.get("*", serveReceiver());
  app.notFound((c) => c.json({ error: new ShoninError("not_found").toBody() }, 404));
  app.onError((cause, c) => {
    const error = dispatcher.publicError(cause);
    if (error.details.retryAfterSeconds) c.header("retry-after", String(error.details.retryAfterSeconds));
    return c.json({ error: error.toBody() }, error.status as ContentfulStatusCode);
  });
  return app;
}

function takesOnly(c: Context<Env>, allow: string): Response {
  return c.json({ error: new ShoninError("bad_request", `This route takes ${allow}.`).toBody() }, 405, {
    allow,
  });
}

/** `Bearer TOKEN`, or `Shonin DEVICE NONCE SIGNATURE`. No body is read for somebody who is not known. */
async function authenticate(
  c: Context<Env>,
  needs: ServerNeeds,
  nonces: Nonces,
  method: string,
): Promise<{ credential: Credential; body: string }> {
  const [scheme = "", subject = "", nonce = "", signature = ""] = (c.req.header("authorization") ?? "").split(
    " ",
  );
  if (scheme.toLowerCase() === "bearer") {
    const credential = needs.credentials.proveToken(subject);
    const limit = credential.role === "source" ? limits.sourceFrameBytes : limits.deviceFrameBytes;
    return { credential, body: await readBody(c, limit) };
  }
  if (scheme.toLowerCase() !== "shonin" || !needs.credentials.get(subject))
    throw new ShoninError("unauthenticated");
  const body = await readBody(c, limits.deviceFrameBytes);
  const credential = needs.credentials.proveKey(
    subject,
    requestText(needs.bridgeId, nonce, method, body),
    signature,
  );
  if (!nonces.spend(nonce)) throw new ShoninError("bad_signature", "The nonce is used, expired or not ours.");
  return { credential, body };
}

async function readBody(c: Context<Env>, limitBytes: number): Promise<string> {
  const tooLarge = (): ShoninError =>
    new ShoninError("too_large", `This body may hold at most ${limitBytes} bytes.`);
  if (Number(c.req.header("content-length")) > limitBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of c.env.incoming.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > limitBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
