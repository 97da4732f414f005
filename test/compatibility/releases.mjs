import { join } from "node:path";

/** The commit of the latest release. */
export const RELEASE = "7c29656";

/** Inside node_modules, so that the release finds its libraries there, and git and the linters pass over it. */
export const releaseFolder = join(import.meta.dirname, "../../node_modules/.cache/release", RELEASE);
