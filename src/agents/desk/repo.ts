// Where a session works.
import { homedir } from "node:os";
import { basename } from "node:path";
import { outputOf } from "../../home/processes.js";
import { realPath } from "../dry-run.js";
import { repoOf } from "../place.js";

export interface Workplace {
  /** The repo's name, or else the folder's. */
  name: string;
  repo: string | null;
  branch: string | null;
  /** It changes with the branch and with HEAD. */
  position: string;
}

/** What can be said without running Git. */
export function nameAndRepoOf(folder: string): Pick<Workplace, "name" | "repo"> {
  const repo = repoOf(realPath(folder), realPath(homedir()));
  return { name: basename(repo ?? folder).slice(0, 200), repo };
}

export async function workplaceOf(folder: string): Promise<Workplace> {
  const { name, repo } = nameAndRepoOf(folder);
  const git = (...args: string[]): Promise<string> | string => (repo ? outputOf("git", args, repo) : "");
  const [branch, head] = await Promise.all([
    git("branch", "--show-current"),
    git("rev-parse", "-q", "--verify", "HEAD"),
  ]);
  return {
    name,
    repo,
    branch: branch || null,
    position: `${branch} ${head}`.trim(),
  };
}
