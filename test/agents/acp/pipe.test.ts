// What the relay does not act on passes through as it is.
import { spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { cliPath } from "../../../src/home/paths.js";
import { limits } from "../../../src/protocol/constants.js";
import { removeFolder, scratchFolder } from "../../support/scratch.js";

const folder = scratchFolder();
afterAll(() => removeFolder(folder));

function relay(...command: string[]) {
  const env = { PATH: process.env.PATH, SHONIN_HOME: join(folder, "home") };
  const child = spawn(process.execPath, [cliPath, "acp", "--", ...command], { env });
  return { child, exited: once(child, "exit") };
}

test("every byte passes both ways, and what cannot be read is handed back with one line", async () => {
  const asks = '{"jsonrpc":"2.0","method":"session/request_permission"';
  const input = Buffer.concat(
    [
      '{ "id" : 12345678901234567890, "method":"x", "params":{"n":1.0e400,"s":"\\u00e9"} }\r\n\n\r\n',
      "Content-Length: 2\r\n\r\n{}not json\n[1,2]\nnull\n",
      `${"[".repeat(100_000)}\n`,
      randomBytes(200_000),
      `\n${asks},"id":1,"params":{"text":"${"x".repeat(limits.sourceFrameBytes)}"}}\n`,
      `${asks},"id":2,"params":null}\n`,
      `${asks},"id":3,"params":{\n`,
      '{"no":"newline"',
    ].map((each) => Buffer.from(each)),
  );
  const { child, exited } = relay("cat");
  child.stdin.end(input);
  const [output, errors] = await Promise.all([buffer(child.stdout), text(child.stderr)]);
  expect(hash("sha256", output)).toBe(hash("sha256", input));
  expect(errors.trimEnd().split("\n")).toEqual(
    ["It is larger than 16 MiB.", "It names no session.", "The message is not JSON."].map(
      (why) => `shonin: an ask is left to the editor. ${why}`,
    ),
  );
  expect(await exited).toEqual([0, null]);
  expect(readdirSync(folder)).toEqual([]);
});

test("part of a line is passed on before its end has come", async () => {
  const { child, exited } = relay("cat");
  child.stdin.write('{"half":');
  expect(String(await once(child.stdout, "data"))).toBe('{"half":');
  child.stdin.end();
  await exited;
});

test("the agent's options, last output, errors and exit code pass, though a program of its stays behind", async () => {
  const script =
    'exec 3<&0; cat <&3 2>&- & printf "%s " "$@"; head -c 3000000 /dev/zero; printf oops >&2; exit 7';
  const { child, exited } = relay("sh", "-c", script, "sh", "--json", "--wait");
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  expect([output.replaceAll("\0", ""), output.length, errors]).toEqual(["--json --wait ", 3_000_014, "oops"]);
  expect(await exited).toEqual([7, null]);
});

test.each([
  ["SIGTERM", "trap 'exit 5' TERM", [5, null]],
  ["SIGINT", ":", [null, "SIGINT"]],
  ["SIGHUP", ":", [null, "SIGHUP"]],
] as const)("%s reaches the agent, and the relay ends as the agent does", async (signal, trap, exit) => {
  const { child, exited } = relay("bash", "-c", `${trap}; echo ready; read`);
  await once(child.stdout, "data");
  child.kill(signal);
  expect(await exited).toEqual(exit);
});

test("an agent that is not there is named", async () => {
  const { child, exited } = relay("no-such-agent");
  expect(await text(child.stderr)).toContain("no-such-agent could not be started");
  expect(await exited).toEqual([127, null]);
});
