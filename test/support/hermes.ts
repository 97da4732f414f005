// The Hermes under test. A test that must differ between releases asks what this one can do, never its version.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { removeFolder, scratchFolder, until } from "./scratch.js";

/** Set for the tests in `test/hermes`. The others run the demo's Hermes. */
export const venv = process.env.HERMES_UNDER_TEST;

export const python = join(venv ?? "", "bin/python");

/** Whether this Python code runs without an error beside that Hermes. */
export function runs(code) {
  const home = scratchFolder();
  const { status } = spawnSync(python, ["-c", code], { env: { HOME: home, HERMES_HOME: home }, cwd: home });
  removeFolder(home);
  return status === 0;
}

/** Whether a file of that Hermes's source holds this text. It is much quicker than importing the file. */
export function mentions(file, text) {
  const root = "__import__('importlib.util').util.find_spec('tools').submodule_search_locations[0]";
  return runs(`assert ${JSON.stringify(text)} in open(${root} + "/../${file}", encoding="utf-8").read()`);
}

/** Waits until the model has been given the result of the call that holds this text, and gives that result. */
export async function resultOf(gateway, text) {
  const answers = ({ messages }) =>
    messages.at(-1)?.role === "tool" && JSON.stringify(messages.at(-2)).includes(text);
  const { messages } = await until(() => gateway.model.requests.findLast(answers), `the result of ${text}`);
  return messages.at(-1).content;
}
