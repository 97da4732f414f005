// Installs the real ntfy server into the cache, where there is micromamba.
import { existsSync } from "node:fs";
import { installFromCondaForge } from "../../support/conda-forge.mjs";
import { NTFY_VERSION, ntfyPrefix, ntfyProgram } from "./ntfy-program.mjs";

if (!existsSync(ntfyProgram) && !installFromCondaForge(ntfyPrefix, `ntfy=${NTFY_VERSION}`)) {
  console.error("Left out: the tests against the ntfy server. To run them, install micromamba.");
} else if (!existsSync(ntfyProgram)) throw new Error(`micromamba did not install ${ntfyProgram}.`);
