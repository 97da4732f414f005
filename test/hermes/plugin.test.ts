// Runs the plugin's Python unit tests beside the Hermes under test.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../src/home/paths.js";
import { run } from "../setup/support.js";
import { python } from "../support/hermes.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";

const folder = join(packageRoot, "test/plugin");

test.each(readdirSync(folder).filter((name) => /^test_.*\.py$/.test(name)))("%s", async (file) => {
  const home = scratchFolder();
  onTestFinished(() => removeFolder(home));
  const env = { HOME: home, HERMES_HOME: home, PYTHONPATH: packageRoot };
  const { code, stderr } = await run(python, ["-m", "unittest", file], { cwd: folder, env });
  expect(stderr).toMatch(/Ran [1-9]\d* tests? in .*\n\nOK\n/);
  expect(code).toBe(0);
});
