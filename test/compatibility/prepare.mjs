// Takes the latest release from git history, and builds its SDK. It does nothing when that is there.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RELEASE, releaseFolder } from "./releases.mjs";

const built = join(releaseFolder, "built");

if (!existsSync(built)) {
  mkdirSync(releaseFolder, { recursive: true });
  const paths = ["src/client", "src/protocol", "plugin", "package.json", "tsconfig.json"];
  const input = execFileSync("git", ["archive", RELEASE, ...paths], { maxBuffer: 2 ** 26 });
  execFileSync("tar", ["-x", "-C", releaseFolder], { input });
  execFileSync("node_modules/.bin/tsc", ["-p", releaseFolder], { stdio: ["ignore", 2, 2] });
  writeFileSync(built, "");
}
