import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";

const sourcesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => join(folder, name));

/** Relative imports are given as paths from the repository's root. */
function importsOf(file) {
  const found = readFileSync(file, "utf8").matchAll(
    /^(?:import|export)( type)?\s(?:[^;"]*?from )?"([^"]+)";|\bimport\("([^"]+)"\)/gm,
  );
  return [...found].map(([, typeOnly, fixed, lazy]) => {
    const name = fixed ?? lazy;
    const target = name.startsWith(".") ? normalize(join(dirname(file), name)).replace(/\.js$/, ".ts") : name;
    return { target, loaded: !typeOnly && !lazy };
  });
}

function strays(files, allowed) {
  expect(files.flatMap(importsOf).length).toBeGreaterThan(0);
  return files.flatMap((file) =>
    importsOf(file).flatMap(({ target }) =>
      target.startsWith("src/") && !allowed.test(target) ? [`${file} → ${target}`] : [],
    ),
  );
}

test.each([
  ["src/protocol", /^src\/protocol\//],
  ["src/queue", /^src\/(queue|protocol)\//],
  ["src/consent", /^src\/(consent|protocol)\//],
  ["src/client", /^src\/(client|protocol)\//],
  ["src/store", /^src\/(store|log|queue|protocol|home)\//],
  ["src/relay", /^src\/(relay|queue|consent|devices|protocol|bridge\/core)/],
  ["web", /^src\/client\/index\./],
])("%s imports only from %s", (folder, allowed) => {
  expect(strays(sourcesIn(folder), allowed)).toEqual([]);
});

test("the device commands reach the bridge only through the SDK", () => {
  const commands = ["asks", "conversations", "devices", "records", "watch"].map(
    (name) => `src/cli/commands/${name}.ts`,
  );
  expect(strays(commands, /^src\/(cli\/|home\/|client\/index\.|agents\/access)/)).toEqual([]);
});

test("the queue names no agent", () => {
  expect(
    sourcesIn("src/queue").filter((file) => /hermes|claude|codex/i.test(readFileSync(file, "utf8"))),
  ).toEqual([]);
});

test.each([
  ["src/client/index.ts", []],
  ["src/cli/main.ts", ["commander"]],
])("loading %s loads only these packages: %j", (entry, packages) => {
  const loaded = new Set([entry]);
  for (const file of loaded) {
    for (const each of file.startsWith("src/") ? importsOf(file) : [])
      if (each.loaded) loaded.add(each.target);
  }
  expect([...loaded].filter((name) => !/^(src\/|node:)/.test(name))).toEqual(packages);
});

test("only the plugin's dialects use private names of Hermes's, and no file imports Hermes by name", () => {
  const files = readdirSync("plugin", { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".py"),
  );
  const matching = (pattern) =>
    files.filter((name) => pattern.test(readFileSync(join("plugin", name), "utf8")));
  const usePrivate = matching(/(?<!self|ShoninAdapter)\._[a-z]|\bfind\(/);
  expect(new Set(usePrivate.map((name) => dirname(name)))).toEqual(new Set(["dialects"]));
  expect(matching(/^\s*(from|import) (tools|gateway|agent|hermes_\w+|utils|cli)\b/m)).toEqual([]);
});

test("the plugin's version is the package's", () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(readFileSync("plugin/plugin.yaml", "utf8")).toContain(`\nversion: ${version}\n`);
});
