// npm's `prepare`: builds before a pack or a link. For a fresh clone or a git URL, it first fetches the build tools.
import { existsSync } from "node:fs";
import { fetchPackages } from "./dependencies.mjs";

if (!existsSync("node_modules/.bin/vite")) await fetchPackages();
await import("./build.mjs");
