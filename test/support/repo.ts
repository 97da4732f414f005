import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { reportOf } from "../../src/agents/calls.js";
import { claude } from "../../src/agents/profiles/claude/profile.js";
import { removeFolder, scratchFolder } from "./scratch.js";

/** A home folder with one repo in it, for the tests of a file. Nothing that is asked about in it is ever run. */
export function scratchRepo() {
  const home = scratchFolder();
  const root = join(home, "work/shop");
  mkdirSync(join(root, ".git"), { recursive: true });
  beforeAll(() => void vi.stubEnv("HOME", home));
  afterAll(() => {
    vi.unstubAllEnvs();
    removeFolder(home);
  });
  /** The call as Claude Code's hook would report it. */
  const call = (tool: string, input: object, folder = root) =>
    reportOf({ tool, input, folder } as any, {}, claude).call;
  return {
    home,
    root,
    call,
    shell: (command: string, folder = root) => call("Bash", { command }, folder),
    write(name: string, content: string | Buffer) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), content);
      return join(root, name);
    },
  };
}
