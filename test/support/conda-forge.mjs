import { spawnSync } from "node:child_process";

/** Installs a program into `prefix`. Returns false where there is no micromamba. */
export function installFromCondaForge(prefix, program) {
  const create = [
    "create",
    "--quiet",
    "--yes",
    "--prefix",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
  ];
  return !spawnSync("micromamba", [...create, program], { stdio: ["ignore", "ignore", 2] }).error;
}
