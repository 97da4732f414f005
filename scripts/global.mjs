// `npm run global`: installs a copy that does not need this folder. Arguments go to `npm install`.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fetchAndBuild } from "./dependencies.mjs";
import { run, step } from "./run.mjs";

const flags = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "shonin-pack-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

try {
  await fetchAndBuild();
  await step("Installing shonin", async () => {
    await run("npm", ["pack", "--ignore-scripts", "--pack-destination", folder]);
    const packed = join(folder, readdirSync(folder)[0]);
    await run("npm", [
      "install",
      "--global",
      "--ignore-scripts",
      "--no-audit",
      "--no-fund",
      ...flags,
      packed,
    ]);
  });
  const bin = join((await run("npm", ["prefix", "--global", ...flags])).trim(), "bin");
  const isOnPath = process.env.PATH.split(delimiter).includes(bin);
  console.error(
    `Installed in ${bin}. ${isOnPath ? "Next:" : "Put that folder on your PATH, and then run:"} shonin init`,
  );
} catch (error) {
  console.error(
    error.message.includes("EACCES") && error.message.includes("--global")
      ? "You may not write to npm's global folder. Run this instead: npm run global -- --prefix ~/.local"
      : error.message,
  );
  process.exitCode = 1;
}
