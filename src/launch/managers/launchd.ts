import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { demand, type ServiceManager, succeeds } from "./manager.js";

const domain = (): string => `gui/${userInfo().uid}`;
const isLoaded = (name: string): boolean => succeeds("launchctl", "print", `${domain()}/${name}`);
const element = (tag: string, text: string): string =>
  `<${tag}>${text.replace(/[&<>]/g, (found) => `&#${found.charCodeAt(0)};`)}</${tag}>`;

/** launchd keeps a loaded job alive, so stopping one means unloading it. It is loaded again at the next login. */
export const launchd: ServiceManager = {
  id: "launchd",
  isRunning: () => succeeds("launchctl", "print", domain()),
  fileOf: (name) => join(homedir(), "Library/LaunchAgents", `${name}.plist`),
  describe: ({ name, command, environment }) =>
    [
      '<?xml version="1.0" encoding="UTF-8"?>',
      '<plist version="1.0"><dict>',
      `  <key>Label</key>${element("string", name)}`,
      "  <key>ProgramArguments</key><array>",
      ...command.map((word) => `    ${element("string", word)}`),
      "  </array>",
      "  <key>EnvironmentVariables</key><dict>",
      ...Object.entries(environment).map(
        ([key, value]) => `    ${element("key", key)}${element("string", value)}`,
      ),
      "  </dict>",
      "  <key>KeepAlive</key><true/>",
      "  <key>ThrottleInterval</key><integer>2</integer>",
      "</dict></plist>",
      "",
    ].join("\n"),
  load(name) {
    launchd.stop(name);
    launchd.start(name);
  },
  unload: (name) => launchd.stop(name),
  start(name) {
    if (!isLoaded(name)) demand("launchctl", "bootstrap", domain(), launchd.fileOf(name));
  },
  stop(name) {
    if (isLoaded(name)) demand("launchctl", "bootout", `${domain()}/${name}`);
  },
};
