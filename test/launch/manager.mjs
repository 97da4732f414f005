// Stands in for `systemctl` and `launchctl`, whose real managers cannot run in a test.
// It takes a service's command from real parsers: `systemd-analyze`, and Python's plistlib.
import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const { HOME, MANAGER, PYTHON } = process.env;
const [program, ...args] = process.argv.slice(2);
const verb = args.find((arg) => !arg.startsWith("-"));
const pidFile = join(HOME, "manager.pid");

function readUnit(name) {
  const env = { ...process.env, SYSTEMD_LOG_LEVEL: "debug", XDG_RUNTIME_DIR: HOME, LANG: "C.UTF-8" };
  const path = join(HOME, `.config/systemd/user/${name}.service`);
  const dump = execFileSync("systemd-analyze", ["--user", "verify", path], {
    env,
    stdio: "pipe",
    maxBuffer: 2 ** 26,
  }).toString();
  const words = [.../Command Line: (.*)/.exec(dump)[1].matchAll(/"((?:\\.|[^"\\])*)"|(\S+)/g)];
  const command = words.map(([, quoted, plain]) =>
    (quoted ?? plain).replace(/\\(.)/g, "$1").replaceAll("$$", "$"),
  );
  const variables = [...dump.matchAll(/\tEnvironment: (\w+)=(.*)/g)].map(([, key, value]) => [key, value]);
  return [command, Object.fromEntries(variables)];
}

function readPlist(path) {
  const toJson = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
  const job = JSON.parse(execFileSync(PYTHON, ["-c", toJson], { input: readFileSync(path) }));
  return [job.ProgramArguments, job.EnvironmentVariables];
}

function start([file, ...rest], variables) {
  if (existsSync(pidFile)) return;
  const env = { HOME, PATH: "/usr/bin:/bin", ...variables };
  const child = spawn(file, rest, { env, detached: true, stdio: "ignore" });
  writeFileSync(pidFile, String(child.pid));
  child.unref();
}

function stop() {
  if (!existsSync(pidFile)) return;
  const pid = Number(readFileSync(pidFile));
  rmSync(pidFile);
  if (existsSync(`/proc/${pid}`)) process.kill(pid);
}

if (program !== MANAGER) process.exit(1);
if (["stop", "restart", "disable", "bootout"].includes(verb)) stop();
if (["start", "restart"].includes(verb)) start(...readUnit(args.at(-1)));
if (verb === "bootstrap") start(...readPlist(args.at(-1)));
if (verb === "print" && args.at(-1).split("/").length === 3 && !existsSync(pidFile)) process.exit(1);
