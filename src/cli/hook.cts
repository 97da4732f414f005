// What the launcher runs for `shonin hook`. Loading the whole program takes several times as long as starting Node,
// so this first lets the bridge answer what needs no person: see docs/adr/0057. It must load nothing but Node's own.
const { readSync, statSync, writeSync } = process.getBuiltinModule("node:fs");

/** A bridge that has not answered by then is stuck, and the whole hook says so. */
const PATIENCE_MS = 5000;
/** A larger call goes the long way, where reading it holds up no other ask. */
const MOST_BYTES = 262_144;

const args = process.argv.slice(3);
const input = Buffer.allocUnsafe(MOST_BYTES);
let size = 0;

/** Whether all of the input has been read. */
function readInput(): boolean {
  try {
    while (size < MOST_BYTES) {
      const count = readSync(0, input, size, MOST_BYTES - size, null);
      if (count === 0) return true;
      size += count;
    }
  } catch {
    // The whole hook reads on from here.
  }
  return false;
}

function runWholeHook(): void {
  if (size > 0) process.stdin.unshift(input.subarray(0, size));
  void import("./main.js");
}

function askBridge(home: string): void {
  const marks = [".", "/"].map((folder) => statSync(folder)).map(({ dev, ino }) => `${dev}:${ino}`);
  const caller = {
    args,
    folder: process.cwd(),
    userHome: process.env.HOME,
    marks,
    until: Date.now() + PATIENCE_MS,
  };
  const socket = process.getBuiltinModule("node:net").connect(`${home}/hook.sock`);
  let reply = "";
  socket.setTimeout(PATIENCE_MS, () => socket.destroy());
  socket.on("error", () => {});
  socket.on("close", runWholeHook);
  socket.setEncoding("utf8").on("data", (text: string) => {
    reply += text;
    if (!reply.endsWith("\n")) return;
    writeSync(1, reply);
    process.exit(0);
  });
  socket.end(Buffer.concat([Buffer.from(`${JSON.stringify(caller)}\n`), input.subarray(0, size)]));
}

const home = args[args.indexOf("--home") + 1];
const isWanted = args.includes("--shortcut") && args.includes("--home");
// A supervisor or a relay changes what the hook does, through a variable.
const isPlain = Object.keys(process.env).every(
  (name) => !name.startsWith("SHONIN_") || name === "SHONIN_HOME",
);
try {
  if (home && isWanted && isPlain && readInput()) askBridge(home);
  else runWholeHook();
} catch {
  runWholeHook();
}
