// A source: it asks before it deletes a file.
//   shonin credentials issue tidy --out tidy.token
//   node examples/source.mjs http://127.0.0.1:7437 tidy.token old.log
import { readFileSync, rmSync } from "node:fs";
import { ShoninSource } from "shonin/client";

const [url, tokenFile, path] = process.argv.slice(2);
const source = new ShoninSource({ url, token: readFileSync(tokenFile, "utf8").trim(), agent: "tidy" });

try {
  const { state, text } = await source.ask({
    call: { tool: "delete_file", arguments: { path }, folder: process.cwd() },
    waitMs: 120_000,
  });
  if (state === "allowed") rmSync(path);
  console.log(text ? `${state}: ${text}` : state);
} finally {
  await source.close();
}
