import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";

const tool = (name, ...args) => execFileSync(`node_modules/.bin/${name}`, args, { stdio: ["ignore", 2, 2] });

tool("tsc");
tool("vite", "build", "web", "--logLevel", "warn");
await import("./bundle.mjs");
chmodSync("dist/cli/main.js", 0o755);
