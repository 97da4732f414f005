// Finds the folder that `hermes gateway run` would use, by Hermes's own rules.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { readIfPresent } from "../home/files.js";
import { ShoninError } from "../protocol/errors.js";
import { SettingsFile } from "./settings-file.js";

export function findHermesHome(profile?: string, env: NodeJS.ProcessEnv = process.env): string {
  const given = resolve(env.HERMES_HOME?.trim() || join(homedir(), ".hermes"));
  if (profile === undefined && profileOf(given)) return given;
  const root = rootOf(given);
  const name = (profile ?? readIfPresent(join(root, "active_profile")))?.trim().toLowerCase();
  if (profile !== undefined && !/^[a-z0-9][a-z0-9_-]{0,63}$/.test(name ?? "")) {
    throw new ShoninError(
      "usage",
      `"${profile}" is not a profile's name. \`hermes profile list\` shows them.`,
    );
  }
  return !name || name === "default" ? root : join(root, "profiles", name);
}

export function profileOf(hermesHome: string): string | undefined {
  return basename(dirname(hermesHome)) === "profiles" ? basename(hermesHome) : undefined;
}

export function rootOf(hermesHome: string): string {
  return profileOf(hermesHome) ? dirname(dirname(hermesHome)) : hermesHome;
}

/** A `hermes` command line that acts on this home's profile. */
export function hermesCommand(hermesHome: string, words: string): string {
  const profile = profileOf(hermesHome);
  return `hermes ${profile ? `-p ${profile} ` : ""}${words}`;
}

export function requireHermesHome(hermesHome: string): void {
  if (existsSync(hermesHome)) return;
  const profile = profileOf(hermesHome);
  throw new ShoninError(
    "failed",
    profile
      ? `Hermes has no profile "${profile}" (${hermesHome}). \`hermes profile list\` shows them.`
      : `There is no Hermes in ${hermesHome}. Set HERMES_HOME, or try Shōnin without one: \`shonin demo\`.`,
  );
}

export function readConfig(hermesHome: string): SettingsFile {
  return new SettingsFile(join(hermesHome, "config.yaml"), "yaml");
}

export function ownerFor(hermesHome: string): string {
  return `hermes:${hermesHome}`;
}
