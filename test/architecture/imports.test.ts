import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";
import { PROFILES } from "../../src/agents/profiles/index.js";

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

const CORE = ["consent", "home", "queue", "store", "server", "relay"];

/** The table in docs/architecture.md: what each folder may import besides `protocol`. */
const table = new Map(
  [...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| `src\/(\w+)` +\|.*\| (.+?) +\|$/gm)].map(
    ([, folder, allowed]) => [
      folder,
      allowed === "Nothing more"
        ? []
        : allowed.split(", ").flatMap((name) => (name === "the core" ? CORE : name)),
    ],
  ),
);

test("the table lists every folder, and each imports only from rows above its own, so there is no cycle", () => {
  const folders = [...table.keys()];
  expect(folders.toSorted()).toEqual(readdirSync("src"));
  const late = [...table].flatMap(([folder, allowed], place) =>
    allowed.filter((name) => !folders.slice(0, place).includes(name)).map((name) => `${folder} → ${name}`),
  );
  expect(late).toEqual([]);
});

test.each([...table])("src/%s imports only what the table allows, types included", (folder, allowed) => {
  const pattern = new RegExp(`^src/(${[folder, "protocol", ...allowed].join("|")})/`);
  expect(strays(sourcesIn(`src/${folder}`), pattern)).toEqual([]);
});

test("the receiver and the device commands reach the bridge only through the SDK", () => {
  const commands = ["asks", "conversations", "devices", "records", "rules", "watch"].map(
    (name) => `src/cli/commands/${name}.ts`,
  );
  expect(strays(commands, /^src\/(cli\/|home\/|client\/index\.|agents\/(access|calls))/)).toEqual([]);
  expect(strays(sourcesIn("web"), /^src\/client\/index\./)).toEqual([]);
});

test("test/ mirrors src/, apart from the folders that cut across it", () => {
  const across = [
    "architecture",
    "compatibility",
    "fixtures",
    "fuzz",
    "hermes",
    "package",
    "plugin",
    "simulation",
    "support",
    "web",
  ];
  expect(readdirSync("test").filter((name) => !table.has(name))).toEqual(across);
});

test("no code outside its profile goes by an agent's name", () => {
  const names = new RegExp(`["'/](${PROFILES.map(({ id }) => id).join("|")})["'/]`);
  const naming = sourcesIn("src").filter(
    (file) => !file.startsWith("src/agents/profiles/") && names.test(readFileSync(file, "utf8")),
  );
  // Its permission_prompt tool is made for Claude Code alone.
  expect(naming).toEqual(["src/agents/mcp.ts"]);
});

test("only Intake raises an ask", () => {
  const raising = sourcesIn("src").filter((file) =>
    /\b(queue|relay)\.raise/.test(readFileSync(file, "utf8")),
  );
  expect(raising).toEqual(["src/relay/intake.ts", "src/relay/relay.ts"]);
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
