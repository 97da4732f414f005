import { z } from "zod";
import { PublicUrl } from "../protocol/address.js";
import { ShoninError } from "../protocol/errors.js";
import { readJsonIfPresent, writeAtomically } from "./files.js";
import { homeFiles } from "./paths.js";

const HostNames = z.array(
  z.string().regex(/^(\*\.)?[\w-]+(\.[\w-]+)*$/, "Give a host name, such as example.com or *.example.com"),
);

/** What `reach tailscale` had Tailscale serve, and how it served the bridge at that address before. */
const TailscaleRecord = z.object({
  url: PublicUrl,
  target: z.string(),
  before: z.enum(["none", "serve", "funnel"]),
});
export type TailscaleRecord = z.infer<typeof TailscaleRecord>;

/** What `setup` and `connect` record for every later bridge. The flags of `serve` override it. */
const Settings = z.looseObject({
  port: z.int().min(0).max(65_535).optional(),
  host: z.string().min(1).optional(),
  publicUrl: PublicUrl.optional(),
  tailscale: TailscaleRecord.optional(),
  /** More names that requests may use in their Host header. */
  allowedHosts: HostNames.optional(),
  tls: z.object({ certFile: z.string(), keyFile: z.string() }).optional(),
  lan: z.boolean().optional(),
  /** The port of the HTTPS listener that `tls` or `lan` adds. */
  httpsPort: z.int().min(0).max(65_535).optional(),
  /** The push services that may be called, in place of the built-in list. */
  pushHosts: HostNames.optional(),
  /** How a push service can reach whoever runs this bridge. */
  pushContact: z.url({ protocol: /^(https|mailto)$/, error: "Give a mailto: or https: URL" }).optional(),
  /** The log's entries are pruned once they are this old. Without it, they are kept. */
  pruneAfterDays: z.int().min(1).max(36_500).optional(),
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
