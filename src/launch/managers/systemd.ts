import { homedir } from "node:os";
import { join } from "node:path";
import { demand, type ServiceManager, succeeds } from "./manager.js";

const systemctl = (...args: string[]): void => demand("systemctl", "--user", ...args);

/** systemd reads JSON's escapes, and takes a single `%` for the start of a specifier. */
const quoted = (word: string): string => JSON.stringify(word).replaceAll("%", "%%");

export const systemd: ServiceManager = {
  id: "systemd",
  isRunning: () => succeeds("systemctl", "--user", "show-environment"),
  fileOf: (name) =>
    join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd/user", `${name}.service`),
  describe: ({ command, environment }) =>
    [
      "[Unit]",
      "Description=Shonin approval bridge",
      "",
      "[Service]",
      `ExecStart=${command.map((word) => quoted(word).replaceAll("$", "$$$$")).join(" ")}`,
      ...Object.entries(environment).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
      "Restart=always",
      "RestartSec=2",
      "",
      "[Install]",
      "WantedBy=default.target",
      "",
    ].join("\n"),
  load(name) {
    systemctl("daemon-reload");
    systemctl("enable", name);
    systemctl("restart", name);
  },
  unload: (name) => systemctl("disable", "--now", name),
  start: (name) => systemctl("start", name),
  stop: (name) => systemctl("stop", name),
  advice: "It runs while you are logged in. To have it run from boot, run `loginctl enable-linger`.",
};
