// Stands in for the `tailscale` command, with the words and exit codes of its source (cmd/tailscale/cli).
// TAILSCALE_STATE names a JSON file that holds the daemon's state.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const read = () => JSON.parse(readFileSync(process.env.TAILSCALE_STATE, "utf8"));
const fail = (text, code = 1) => {
  console.error(text);
  process.exit(code);
};
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    json: { type: "boolean" },
    bg: { type: "boolean" },
    https: { type: "string", default: "443" },
    "set-path": { type: "string" },
  },
});
const [command, target] = positionals;
let state = read();

if (state.daemon === false) {
  fail(
    "failed to connect to local tailscaled; it doesn't appear to be running (sudo systemctl start tailscaled ?)",
  );
}
if (command === "status" && flags.json) {
  const isUp = state.backend === "Running";
  const status = {
    BackendState: state.backend,
    Self: { DNSName: isUp ? `${state.name}.` : "" },
    CertDomains: isUp && state.enabled.includes("serve") ? [state.name] : null,
  };
  console.log(JSON.stringify(status, null, 2));
} else if (command !== "serve" && command !== "funnel") fail(`tailscale: unknown subcommand: ${command}`);
else if (target === "status" && flags.json) console.log(JSON.stringify(state.config, null, 2));
else await change();

async function change() {
  const port = flags.https;
  const key = `${state.name}:${port}`;
  const path = flags["set-path"];
  if (target !== "off") await enable();
  const { config } = state;
  const { TCP = {}, Web = {}, AllowFunnel = {} } = config;
  const handlers = Web[key]?.Handlers ?? {};
  if (target === "off") {
    if (!handlers[path ?? Object.keys(handlers)[0]])
      fail("error: failed to remove web serve: handler does not exist");
    for (const each of path ? [path] : Object.keys(handlers)) delete handlers[each];
    if (Object.keys(handlers).length === 0)
      for (const part of [TCP, Web, AllowFunnel]) delete part[part === TCP ? port : key];
  } else {
    if (!flags.bg) fail("This would stay in the foreground.");
    if (Object.values(config.Foreground ?? {}).some((each) => each.TCP[port]))
      fail("foreground already exists under this port");
    if (TCP[port]?.TCPForward) fail('want to serve "https" but port is already serving "tcp" for "machine"');
    if (command === "funnel" && !["443", "8443", "10000"].includes(port))
      fail(`port ${port} is not allowed for funnel`);
    // Like the real one, it replaces a handler and ends a Funnel without asking.
    TCP[port] = { HTTPS: true };
    Web[key] = { Handlers: { ...handlers, [path ?? "/"]: { Proxy: target } } };
    if (command === "funnel") AllowFunnel[key] = true;
    else delete AllowFunnel[key];
  }
  if (state.operator === false) {
    fail(
      `sending serve config: Access denied: serve config denied\n\nUse 'sudo tailscale ${process.argv.slice(2).join(" ")}'.\n` +
        "To not require root, use 'sudo tailscale set --operator=$USER' once.",
    );
  }
  const parts = Object.entries({ ...config, TCP, Web, AllowFunnel }).filter(
    ([, part]) => Object.keys(part).length > 0,
  );
  writeFileSync(process.env.TAILSCALE_STATE, JSON.stringify({ ...state, config: Object.fromEntries(parts) }));
  if (target !== "off")
    console.log(
      `Available ${command === "funnel" ? "on the internet" : "within your tailnet"}:\n\nhttps://${key}/`,
    );
}

/** `consent` is the control server's choice: the command waits for the admin console, exits, or goes on regardless. */
async function enable() {
  if (state.enabled.includes(command) || state.consent === "skips") return;
  const title = command === "serve" ? "Serve" : "Funnel";
  console.log(`\n${title} is not enabled on your tailnet.\nTo enable, visit:`);
  console.log(`\n         https://login.tailscale.com/f/${command}?node=n1CNTRL\n`);
  if (state.consent === "exits") process.exit(0);
  for (; !state.enabled.includes(command); state = read()) await sleep(50);
  console.log("Success.");
}
