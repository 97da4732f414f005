import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build, defineConfig } from "vite";

const outDir = join(import.meta.dirname, "../dist/web");
const worker = join(import.meta.dirname, "worker/sw.ts");

/** One classic script at a fixed address: not every browser runs a service worker that is a module. */
async function buildWorker(): Promise<void> {
  await build({
    configFile: false,
    publicDir: false,
    logLevel: "warn",
    // Only the SDK's branch for Node reads it, and a classic script has none.
    define: { "import.meta": "{}" },
    build: {
      outDir,
      emptyOutDir: false,
      lib: { entry: worker, formats: ["iife"], name: "worker", fileName: () => "sw.js" },
    },
  });
}

/** The bridge sends FILE.gz in place of FILE to a browser that takes it. */
function compressAssets(): void {
  for (const name of readdirSync(join(outDir, "assets"))) {
    const path = join(outDir, "assets", name);
    writeFileSync(`${path}.gz`, gzipSync(readFileSync(path), { level: 9 }));
  }
}

export default defineConfig({
  build: {
    outDir,
    emptyOutDir: true,
    // The bridge's content security policy forbids data: addresses.
    assetsInlineLimit: 0,
    license: { fileName: "LICENCES.md" },
    modulePreload: { polyfill: false },
  },
  plugins: [
    {
      name: "worker-and-gzip",
      async writeBundle() {
        await buildWorker();
        compressAssets();
      },
    },
  ],
});
