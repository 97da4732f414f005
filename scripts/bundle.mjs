// Bundles the command line and the bridge: see docs/adr/0022. What package.json lists as a dependency stays outside.
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "vite";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const bundle = (entry, output, more) =>
  build({
    configFile: false,
    publicDir: false,
    logLevel: "warn",
    // zod is a dependency only for the SDK's types. Its hundred files would slow every start.
    ssr: { noExternal: true, external: Object.keys(dependencies).filter((name) => name !== "zod") },
    build: { ssr: entry, target: "node20", emptyOutDir: false, rolldownOptions: { output }, ...more },
  });

rmSync("dist/chunks", { recursive: true, force: true });
const { output } = await bundle(
  "src/cli/main.ts",
  {
    // Both are two folders deep, as src/home/paths.ts expects.
    entryFileNames: "cli/main.js",
    // A bridge that outlives an upgrade must not load a chunk of the new build.
    chunkFileNames: "chunks/[name]-[hash].js",
    // The passkey library needs its polyfill to have run first.
    strictExecutionOrder: true,
    // V8 keeps all the source in memory, and at two bytes a character if any is not Latin.
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
    comments: { legal: true, annotation: false, jsdoc: false },
    codeSplitting: { groups: [{ name: "start", tags: ["$initial"] }] },
  },
  { license: { fileName: "chunks/LICENCES.md" } },
);

const hash = createHash("sha256").update(readFileSync("dist/web/index.html"));
for (const { code = "" } of output) hash.update(code);
const name = hash.digest("hex").slice(0, 12);
writeFileSync("dist/chunks/BUILD", name);

// As a second entry above, all that it imports would be loaded at every start.
await bundle("src/relay/card-thread.ts", { entryFileNames: `chunks/card-thread-${name}.js` });
