// The package as a stranger gets it: installed from a copy of the tree, with scripts off and no compiler on PATH.

import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { rootCertificates } from "node:tls";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { freePort, ScratchGateway } from "../../src/cli/demo/gateway.js";
import { shell } from "../../src/cli/demo/scripted-model.js";
import { readAddress } from "../../src/home/address.js";
import { packageRoot } from "../../src/home/paths.js";
import { findProgram } from "../../src/home/programs.js";
import { updateSettings } from "../../src/home/settings.js";
import { cli, run, scratchFolders } from "../setup/support.js";
import { testCertificate } from "../support/certificate.js";

const scratch = scratchFolders();
const source = scratch();
const prefix = scratch();
const installed = join(prefix, "lib/node_modules/shonin");
const program = join(prefix, "bin/shonin");
const BARE_PATH = "/usr/bin:/bin";
const NOBODY = 65_534;
/** For polls that start a process each time. */
const SLOWLY = { interval: 500, timeout: 100_000 };

beforeAll(async () => {
  const tracked = await must("git", ["ls-files", "-z", "-co", "--exclude-standard"], packageRoot);
  for (const name of tracked.split("\0").filter((each) => each && fs.existsSync(join(packageRoot, each)))) {
    fs.cpSync(join(packageRoot, name), join(source, name));
  }
  const identity = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "test"]])
    await must("git", [...identity, ...args], source);
  fs.symlinkSync(join(packageRoot, "node_modules"), join(source, "node_modules"));
  const tools = scratch();
  fs.symlinkSync(process.execPath, join(tools, "node"));
  for (const name of ["npm", "sh"]) fs.symlinkSync(findProgram(name), join(tools, name));
  const env = {
    ...process.env,
    PATH: tools,
    npm_config_ignore_scripts: "true",
    NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS,
  };
  await must(
    join(tools, "npm"),
    ["run", "global", "--", "--prefix", prefix, "--prefer-offline"],
    source,
    env,
  );
}, 600_000);

test("the package holds the plugin and the SDK, and no tests or sources", async () => {
  const files = fs.readdirSync(installed);
  expect(files).toEqual(expect.arrayContaining(["LICENSE", "contrib", "dist", "plugin"]));
  expect(files.filter((name) => ["test", "src", "web", "scripts"].includes(name))).toEqual([]);
  const script = 'console.log(typeof (await import("shonin/client")).ShoninClient)';
  expect(await must(process.execPath, ["--input-type=module", "-e", script], join(prefix, "lib"))).toBe(
    "function\n",
  );
});

test("it is a copy of at most 80 MB, whose terminal library works though no script has run", async () => {
  expect(fs.lstatSync(installed).isSymbolicLink()).toBe(false);
  expect(Number.parseInt(await must("du", ["-sk", installed], prefix), 10) * 1024).toBeLessThan(80e6);
  const script =
    'require("node-pty").spawn("/bin/sh", ["-c", "exit 7"], {}).onExit(({ exitCode }) => console.log("ended " + exitCode))';
  expect(await must(process.execPath, ["-e", script], installed)).toBe("ended 7\n");
});

test("set up for a gateway with a bare PATH, it carries an ask, and doctor follows every step", async () => {
  const { gateway, shonin, home } = await givenGateway();
  const before = fs.readFileSync(join(gateway.home, "config.yaml"), "utf8");
  fs.writeFileSync(join(gateway.home, ".env"), `API_SERVER_PORT=${new URL(gateway.url).port}\n`);
  expect(await complaints(shonin)).toEqual({ code: 1, "plugin-installed": "error", bridge: "error" });

  const port = await freePort();
  expect((await shonin("setup", "--yes", "--port", String(port))).code).toBe(0);
  expect(await complaints(shonin)).toEqual({ code: 1, "plugin-loaded": "error", bridge: "error" });

  await gateway.start();
  await expect.poll(() => complaints(shonin), SLOWLY).toEqual({ code: 0, devices: "warning" });
  expect(readAddress(home).url).toContain(`:${port}`);
  expect(await (await fetch(readAddress(home).url)).text()).toContain("<script");
  await answerAnAsk(gateway, shonin, "run");
  expect(await complaints(shonin)).toEqual({ code: 0 });

  expect((await shonin("uninstall", "--yes")).code).toBe(0);
  expect(fs.readFileSync(join(gateway.home, "config.yaml"), "utf8")).toBe(before);
  expect(fs.existsSync(join(gateway.home, "plugins/shonin"))).toBe(false);
  expect(JSON.parse((await shonin("log", "--json")).stdout)).toMatchObject([{ state: "allowed" }]);
});

test("installed by Hermes from a git URL, the plugin says what is missing, then finds the bridge", async () => {
  const { gateway, shonin, home } = await givenGateway();
  // The default port may be that of a real bridge.
  updateSettings(home, { port: 0 });
  const hermes = (...args) => must(gateway.hermes, args, gateway.home, gateway.env);
  await hermes("plugins", "install", `${pathToFileURL(source)}#plugin`, "--no-enable");
  await hermes("plugins", "enable", "shonin");
  await gateway.start();
  await expect.poll(() => gateway.output()).toMatch(/cannot find the shonin program.*`shonin setup`/);

  const bin = join(gateway.env.HOME, ".local/bin");
  fs.mkdirSync(bin, { recursive: true });
  fs.symlinkSync(process.execPath, join(bin, "node"));
  fs.symlinkSync(program, join(bin, "shonin"));
  await answerAnAsk(gateway, shonin, "send");
  expect(await complaints(shonin)).toEqual({ code: 0, "approvals-timeout": "warning" });
});

test("when Node and the bridge have moved, Hermes still starts, and its log and doctor say what to run", async () => {
  const { gateway, shonin } = await givenGateway();
  await shonin("setup", "--yes");
  const path = join(gateway.home, "config.yaml");
  const config = parse(fs.readFileSync(path, "utf8"));
  config.platforms.shonin.extra.command = ["/moved/node", "/moved/main.js"];
  fs.writeFileSync(path, stringify(config));
  await gateway.start();
  await expect.poll(() => gateway.output()).toMatch(/shonin is not linked: cannot find .*`shonin setup`/);
  expect(await complaints(shonin)).toMatchObject({ code: 1, "bridge-command": "warning", bridge: "error" });

  await shonin("setup", "--yes");
  expect(await complaints(shonin)).not.toHaveProperty("bridge-command");
});

test("a profile's gateway uses a bridge that the systemd unit runs under another user, over HTTPS", async () => {
  const { gateway } = await givenGateway("profiles/work");
  const state = scratch();
  // Only root can become another user. Anybody else gets a bridge with a home of its own.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) fs.chownSync(state, NOBODY, NOBODY);
  fs.chmodSync(dirname(state), 0o755);
  const tools = scratch();
  fs.copyFileSync(process.execPath, join(tools, "node"), fs.constants.COPYFILE_FICLONE);
  const options = { ...user, cwd: state, env: { PATH: `${prefix}/bin:${tools}`, SHONIN_HOME: state } };
  const asBridge = (...args) => run(program, args, options);

  const unit = fs.readFileSync(join(installed, "contrib/shonin.service"), "utf8");
  const [command, ...args] = /^ExecStart=(.+)$/m.exec(unit)[1].split(" ");
  const { file, pem } = await testCertificate(tools, ["127.0.0.2"]);
  const port = String(await freePort());
  const url = `https://127.0.0.2:${port}`;
  const flags = [
    "--host",
    "127.0.0.2",
    "--port",
    "0",
    "--https-port",
    port,
    "--tls-cert",
    file,
    "--tls-key",
    file,
  ];
  const bridge = spawn(command, [...args, ...flags], { ...options, stdio: "ignore" });
  gateway.env.SSL_CERT_FILE = join(tools, "bundle.pem");
  fs.writeFileSync(gateway.env.SSL_CERT_FILE, [...rootCertificates, pem].join("\n"));
  const shonin = cli(
    { HOME: gateway.env.HOME, HERMES_HOME: gateway.home, NODE_EXTRA_CA_CERTS: file },
    program,
  );
  onTestFinished(async () => void (bridge.kill() && (await once(bridge, "exit"))));
  const token = join(state, "hermes.token");
  await expect
    .poll(async () => (await asBridge("credentials", "issue", "hermes", "--out", token)).code)
    .toBe(0);
  expect(fs.statSync(join(state, "shonin.db")).uid).toBe(user.uid ?? process.getuid());

  const copy = join(gateway.home, "shonin.token");
  fs.writeFileSync(copy, fs.readFileSync(token), { mode: 0o600 });
  await shonin("setup", "--yes", "--bridge-url", url, "--token-file", copy, "--api-url", gateway.url);
  await gateway.start();
  await answerAnAsk(gateway, asBridge, "run");
  expect(await complaints(shonin)).toEqual({ code: 0 });
  expect(await complaints(asBridge)).toEqual({ code: 0 });

  const [{ id }] = JSON.parse((await asBridge("credentials", "--json")).stdout);
  await asBridge("credentials", "revoke", id);
  expect(await complaints(shonin)).toEqual({ code: 1, "bridge-token": "error" });
});

test("npm start leads to init, and still takes the flags that only setup has", async () => {
  const [hermesHome, home] = [scratch(), scratch()];
  fs.writeFileSync(join(hermesHome, "config.yaml"), "model: mine\n");
  const options = { cwd: source, env: { ...process.env, HERMES_HOME: hermesHome, SHONIN_HOME: home } };
  expect(await run("npm", ["start", "--", "--agents", "hermes"], options)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Found Hermes"),
    stderr: expect.stringMatching(/--demo.*This will change/s),
  });
  expect(fs.readdirSync(hermesHome)).toEqual(["config.yaml"]);

  const npm = spawn("npm", ["start", "--", "--yes", "--port", "0", "--gate", "write_file"], options);
  onTestFinished(() => {
    npm.kill();
    const bridge = readAddress(home);
    if (bridge) process.kill(bridge.pid, "SIGKILL");
  });
  let output = "";
  npm.stdout.on("data", (chunk) => (output += chunk));
  await expect.poll(() => output, { timeout: 100_000 }).toContain("#pair=");
  expect(fs.readFileSync(join(hermesHome, "config.yaml"), "utf8")).toContain("write_file");
  npm.kill();
  // The stream closes only once `init`, which shares it, has ended too.
  await once(npm.stdout, "close");
});

async function givenGateway(under = "") {
  const gateway = await ScratchGateway.create({ home: join(scratch(), under), env: { PATH: BARE_PATH } });
  delete gateway.env.SHONIN_HOME;
  const home = join(gateway.env.HOME, ".shonin");
  onTestFinished(async () => {
    await gateway.close();
    const bridge = readAddress(home);
    if (bridge) process.kill(bridge.pid, "SIGKILL");
  });
  return { gateway, home, shonin: cli({ HOME: gateway.env.HOME, HERMES_HOME: gateway.home }, program) };
}

async function answerAnAsk(gateway, shonin, how) {
  const json = async (...args) => JSON.parse((await shonin(...args, "--json")).stdout);
  let offer;
  await expect.poll(async () => (offer = await json("pair")), SLOWLY).toHaveProperty("code");
  await shonin("login", offer.code);
  const target = join(gateway.workspace, "target");
  fs.mkdirSync(target);
  expect(await shonin(how, shell("rm -rf target"))).toMatchObject({ code: 0 });
  let asks;
  await expect.poll(async () => (asks = await json("asks")), SLOWLY).toHaveLength(1);
  expect(fs.existsSync(target)).toBe(true);
  expect(await shonin("allow", asks[0].id)).toMatchObject({ code: 0 });
  await expect.poll(() => fs.existsSync(target)).toBe(false);
}

/** Doctor's exit code, and the level of each check that is not ok. */
async function complaints(shonin) {
  const { code, stdout } = await shonin("doctor", "--json");
  const found = JSON.parse(stdout).findings.filter(({ level }) => level !== "ok");
  for (const { fix } of found) expect(fix).toBeTruthy();
  return { code, ...Object.fromEntries(found.map(({ check, level }) => [check, level])) };
}

async function must(command, args, cwd, env = process.env) {
  const { code, stdout, stderr } = await run(command, args, { cwd, env });
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}
