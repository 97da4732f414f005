// The programs that the tests drive and that npm cannot bring.
import { run, succeeds } from "./run.mjs";

/** Each Debian package, with a shell command that succeeds if it is there. */
const PACKAGES = {
  chromium: "command -v chromium",
  nginx: "command -v nginx",
  git: "command -v git",
  openssl: "command -v openssl",
  procps: "command -v ps",
  systemd: '[ "$(uname)" = Darwin ] || command -v systemd-analyze',
  "fonts-noto-cjk": '[ "$(uname)" = Darwin ] || fc-list :lang=ja | grep -q .',
};

export async function installSystemPackages() {
  const missing = [];
  for (const [name, probe] of Object.entries(PACKAGES)) {
    if (!(await succeeds("sh", ["-c", probe]))) missing.push(name);
  }
  if (missing.length === 0) return;

  const install = ["install", "-y", "--no-install-recommends", ...missing];
  if (process.getuid() !== 0 || !(await succeeds("apt-get", ["--version"]))) {
    throw new Error(`The tests need ${missing.join(", ")}. On Debian:\n  sudo apt-get ${install.join(" ")}`);
  }
  console.error(`Installing ${missing.join(", ")}.`);
  // One unreachable source fails the update, yet the packages may well be in the others.
  await succeeds("apt-get", ["update"]);
  await run("apt-get", ["-o", "DPkg::Lock::Timeout=300", ...install], {
    env: { DEBIAN_FRONTEND: "noninteractive" },
  });
}
