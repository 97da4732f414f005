import { join } from "node:path";
import { withoutDescription } from "../../essence.js";
import type { PluginProfile } from "../../profile.js";
import { configFolder } from "./home.js";

export const opencode: PluginProfile = {
  id: "opencode",
  title: "OpenCode",
  // Its dialog stays open meanwhile, so a long wait costs nothing.
  waitSeconds: 8 * 3600,

  essenceOf: withoutDescription("bash"),

  serve: async (flags) => (await import("./host.js")).serve(opencode, flags),
  install: {
    by: "plugin",
    folder: configFolder,
    file: () => join(configFolder(), "plugins/shonin.js"),
    script: "dist/agents/profiles/opencode/plugin.js",
    askSettings: async () => (await import("./permissions.js")).askSettings(),
    probe: async (text) => (await import("./probe.js")).probe(text),
    check: async () => (await import("./check.js")).checkSettings(),
  },
};
