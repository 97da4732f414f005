import { execFileSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";

const tool = (name, ...args) => execFileSync(`node_modules/.bin/${name}`, args, { stdio: ["ignore", 2, 2] });

tool("tsc");
if (existsSync("web/vite.config.ts")) tool("vite", "build", "web", "--logLevel", "warn");
chmodSync("dist/cli/main.js", 0o755);
