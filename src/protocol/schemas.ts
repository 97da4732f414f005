// OpenAPI and JSON Schema, generated from the messages that the bridge itself checks.

import { z } from "zod";
import { Ask } from "./ask.js";
import { events, methods } from "./catalogue.js";
import { PROTOCOL_VERSION } from "./constants.js";
import { DecisionMessage } from "./decision.js";
import { errorCatalogue } from "./errors.js";
import { BridgeFrame, PluginFrame } from "./link.js";
import type { Method } from "./method.js";
import { RuleMessage } from "./rules.js";
import { ClientFrame, ErrorObject, ServerFrame } from "./socket.js";

const table: [string, Method][] = Object.entries(methods);

/** Named schemas that refer to each other under `base`. Objects are open: later releases may add fields. */
function definitions(named: Record<string, z.ZodType>, base: string): Record<string, unknown> {
  const registry = z.registry<{ id: string }>();
  const aliases: Record<string, unknown> = {};
  for (const [id, schema] of Object.entries(named)) {
    const known = registry.get(schema)?.id;
    if (known && known in named && named[known] === schema) aliases[id] = { $ref: `${base}${known}` };
    else registry.add(schema, { id });
  }
  const { schemas } = z.toJSONSchema(registry, { io: "input", uri: (id) => `${base}${id}` });
  const bare = Object.entries(schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema]);
  return { ...Object.fromEntries(bare), ...aliases };
}

function methodSchemas(): Record<string, z.ZodType> {
  const pairs = table.flatMap(([name, { params, result }]) => [
    [`${name}.params`, params],
    [`${name}.result`, result],
  ]);
  return { Ask, DecisionMessage, RuleMessage, ...Object.fromEntries(pairs) };
}

export function openApi(): object {
  const base = "#/components/schemas/";
  const json = (id: string) => ({ "application/json": { schema: { $ref: `${base}${id}` } } });
  const statuses = new Set(Object.values(errorCatalogue).map(([status]) => status));
  const refusals = [...statuses].map((status) => [
    status,
    { description: "Refused.", content: json("Refusal") },
  ]);
  const paths = table.map(([name, { summary, roles, params }]) => [
    `/v1/${name}`,
    {
      post: {
        operationId: name,
        summary,
        "x-roles": roles,
        security:
          roles === "anyone" ? [] : [...new Set(roles.map(schemeOf))].map((scheme) => ({ [scheme]: [] })),
        requestBody: { required: !params.safeParse({}).success, content: json(`${name}.params`) },
        responses: {
          200: { description: "Done.", content: json(`${name}.result`) },
          ...Object.fromEntries(refusals),
        },
      },
    },
  ]);
  const health = {
    get: { operationId: "health", security: [], responses: { 200: { description: "It serves." } } },
  };
  return {
    openapi: "3.1.0",
    info: { title: "Shōnin", version: String(PROTOCOL_VERSION) },
    paths: { "/healthz": health, ...Object.fromEntries(paths) },
    components: {
      schemas: definitions({ ...methodSchemas(), Refusal: z.object({ error: ErrorObject }) }, base),
      securitySchemes: {
        token: { type: "http", scheme: "bearer" },
        device: {
          type: "apiKey",
          in: "header",
          name: "Authorization",
          description:
            "`Shonin DEVICE NONCE SIGNATURE`. The signature covers `shonin.request.v1`, the bridge's id, " +
            "the nonce from auth.challenge, the method's name and the body, joined by newlines.",
        },
      },
    },
  };
}

export function socketSchema(): object {
  const eventData = Object.fromEntries(Object.entries(events).map(([name, data]) => [`${name}.event`, data]));
  const frames = { ClientFrame, ServerFrame, PluginFrame, BridgeFrame };
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: `Shōnin's sockets, protocol ${PROTOCOL_VERSION}`,
    description: "ClientFrame and ServerFrame travel on /v1/socket; PluginFrame and BridgeFrame on /v1/link.",
    anyOf: Object.keys(frames).map((name) => ({ $ref: `#/$defs/${name}` })),
    $defs: definitions({ ...methodSchemas(), ...frames, ...eventData }, "#/$defs/"),
  };
}

function schemeOf(role: string): string {
  return role === "device" ? "device" : "token";
}
