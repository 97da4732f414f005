import { defineConfig } from "vitest/config";
import { chosenReleases } from "./test/hermes/releases.mjs";

export default defineConfig({
  test: {
    projects: [
      ...chosenReleases().map(({ name, venv }) => ({
        extends: true,
        test: { name, include: ["test/hermes/**/*.test.ts"], env: { HERMES_UNDER_TEST: venv } },
      })),
      {
        extends: true,
        test: { name: "shonin", include: ["test/**/*.test.ts"], exclude: ["test/hermes/**"] },
      },
    ],
    // Most tests wait on real programs, so a few more workers than cores keeps the cores busy.
    maxWorkers: 4,
    // Reading extra certificates can triple a Node's start, and only the install from the registry needs them.
    env: { NODE_EXTRA_CA_CERTS: "", REGISTRY_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? "" },
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 40_000, interval: 50 } },
  },
});
