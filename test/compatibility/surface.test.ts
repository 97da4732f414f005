// A program written against a release must keep working, so no line of the public surface may go.
import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as sdk from "../../src/client/index.js";
import { errorCatalogue } from "../../src/protocol/errors.js";
import { TestBridge } from "../support/bridge.js";
import { declaredIn } from "./declarations.js";

const file = new URL("surface.txt", import.meta.url);
const bridge = new TestBridge();
beforeAll(() => bridge.serve());
afterAll(() => bridge.close());

const served = async (path) => (await fetch(`${bridge.url}${path}`)).json();

/**
 * What a schema promises, a fact to a line. What a client sends may not come to need more, so its
 * required fields share one line. What it receives may gain fields, so each has its own.
 */
function* facts(path, schema, sent: boolean) {
  const same = schema.$ref?.split("/").at(-1);
  // An empty result promises nothing, and may gain fields.
  if (same && (sent || same !== "asks.list.params")) yield `${path} is ${same}`;
  const values = schema.enum ?? ("const" in schema ? [schema.const] : []);
  for (const value of values) yield `${path} may be ${JSON.stringify(value)}`;
  if (values.length === 0 && schema.type && !schema.properties) yield `${path} may be ${schema.type}`;
  for (const variant of schema.anyOf ?? schema.oneOf ?? []) {
    const tag = Object.values<any>(variant.properties ?? {}).find((field) => "const" in field)?.const;
    yield* facts(tag ? `${path}(${tag})` : path, variant, sent);
  }
  if (schema.items) yield* facts(`${path}[]`, schema.items, sent);
  if (schema.properties && sent) yield `${path} needs ${schema.required?.join(", ") ?? "nothing"}`;
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    yield* facts(`${path}.${name}${sent || schema.required?.includes(name) ? "" : "?"}`, field, sent);
  }
}

async function commandLines(path: string[] = []): Promise<string[]> {
  const { stdout } = await bridge.cli(...path, "--help");
  const [usage = "", rest = ""] = stdout.split("Example:")[0].split(/^Options:/m);
  const [options, commands = ""] = rest.split(/^Commands:/m);
  const name = ["shonin", ...path].join(" ");
  const count = (pattern) => usage.split("\n")[0].match(pattern)?.length ?? 0;
  const [required, optional] = [count(/<[^>]+>/g), count(/\[(?!options|command)[^\]]+\]/g)];
  // One line for each number of arguments that will do, so that an argument may become optional.
  const lines = Array.from(
    { length: optional + 1 },
    (_, more) => `${name} needs ${required + more} arguments`,
  );
  for (const [, flag] of options.matchAll(/^ {2}(?:-\w, )?(--[\w-]+(?: [<[])?)/gm))
    lines.push(`${name} ${flag.replace(" <", " VALUE").replace(" [", " [VALUE]")}`);
  const below = [...commands.matchAll(/^ {2}(?!help)([\w-]+)/gm)].map(([, command]) =>
    commandLines([...path, command]),
  );
  return [...lines, ...(await Promise.all(below)).flat()];
}

test("nothing has left the public surface, and all that joined it is recorded", async () => {
  const [{ paths }, { $defs }] = [await served("/v1/openapi.json"), await served("/v1/socket.schema.json")];
  const isSent = (name) => /params$|^(ClientFrame|PluginFrame|DecisionMessage)$/.test(name);
  const current = new Set([
    ...Object.keys(sdk).map((name) => `shonin/client exports ${name}`),
    ...declaredIn("dist/client"),
    ...Object.entries(errorCatalogue).map(([code, [status]]) => `error ${code} is ${status}`),
    ...Object.entries<any>(paths).flatMap(([path, { post }]) =>
      [post?.["x-roles"] ?? "anyone"].flat().map((role) => `${path} admits ${role}`),
    ),
    ...Object.entries($defs).flatMap(([name, schema]) => [...facts(name, schema, isSent(name))]),
    ...(await commandLines()),
  ]);
  const recorded = readFileSync(file, "utf8").split("\n").filter(Boolean);
  expect(recorded.filter((line) => !current.has(line))).toEqual([]);
  if (process.env.UPDATE_SURFACE) writeFileSync(file, `${[...current].sort().join("\n")}\n`);
  else expect([...current].filter((line) => !recorded.includes(line))).toEqual([]);
});

test("every reference in the served descriptions leads somewhere", async () => {
  for (const document of [await served("/v1/openapi.json"), await served("/v1/socket.schema.json")]) {
    const references = [...JSON.stringify(document).matchAll(/"\$ref":"#\/([^"]+)"/g)].map(
      ([, path]) => path,
    );
    expect(references.length).toBeGreaterThan(10);
    expect(
      references.filter((path) => !path.split("/").reduce((node, key) => node?.[key], document)),
    ).toEqual([]);
  }
});
