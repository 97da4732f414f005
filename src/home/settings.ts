import { z } from "zod";
import { ShoninError } from "../protocol/errors.js";
import { readJsonIfPresent, writeAtomically } from "./files.js";
import { homeFiles } from "./paths.js";

/** What `setup` and `connect` record for every later bridge. The flags of `serve` override it. */
const Settings = z.looseObject({
  port: z.int().min(0).max(65_535).optional(),
  host: z.string().optional(),
  publicUrl: z.url({ protocol: /^https?$/ }).optional(),
  tls: z.object({ certFile: z.string(), keyFile: z.string() }).optional(),
  lan: z.boolean().optional(),
  /** The port of the HTTPS listener that `tls` or `lan` adds. */
  httpsPort: z.int().min(0).max(65_535).optional(),
  pushHosts: z.array(z.string()).optional(),
  pushContact: z.string().optional(),
  /** Agents set up with `connect`. While there is one, a bridge that was started on demand stays up. */
  agents: z.array(z.string()).optional(),
});
export type Settings = z.infer<typeof Settings>;

export function checkSettings(value: unknown, origin: string): Settings {
  const parsed = Settings.safeParse(value);
  if (!parsed.success) throw new ShoninError("failed", `${origin}: ${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

export function readSettings(home: string): Settings {
  const path = homeFiles(home).settings;
  return checkSettings(readJsonIfPresent(path) ?? {}, path);
}

/** A key set to undefined is removed. */
export function updateSettings(home: string, changes: Settings): void {
  const settings = checkSettings({ ...readSettings(home), ...changes }, "The new settings");
  writeAtomically(homeFiles(home).settings, `${JSON.stringify(settings, null, 2)}\n`);
}
