import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { payloadOf } from "../../src/agents/hook.js";
import { permissionFor } from "../../src/agents/permission.js";
import { PROFILES } from "../../src/agents/profiles/index.js";
import { commandLine, wordsOf } from "../../src/agents/quote.js";
import { ShoninError } from "../../src/protocol/errors.js";
import { sourceMethods } from "../../src/protocol/sources.js";
import { draftOf } from "../../src/relay/draft.js";
import { askerOf, requestOf } from "../../src/relay/sources/request.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";

const folder = scratchFolder();
afterAll(() => removeFolder(folder));

test("whatever a hook is given, it raises a valid ask or none, changes no file, and never allows unasked", async () => {
  writeFileSync(join(folder, "f"), "a\nb\n");
  const junk = fc.jsonValue({ maxDepth: 3, stringUnit: "binary" });
  const often = (...values) => fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 5 }, junk);
  const patchLine = fc.constantFrom(
    ...["*** Update File: f", "*** Add File: g", "*** Delete File: f", "*** Move to: h", "*** End of File"],
    ...["@@", "@@ a", " a", "-b", "+c", "", "?"],
  );
  const patch = fc.array(patchLine).map((lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n"));
  const input = fc.record(
    {
      command: fc.oneof(patch, junk),
      file_path: often("f", "g", ".", "f/x", "\0"),
      content: often(""),
      old_string: often("a", ""),
      new_string: often(""),
      plan: often("A plan"),
      questions: often([{ question: "Q", options: [{ label: "A", description: {} }] }], []),
    },
    { requiredKeys: [] },
  );
  const payload = fc.record({
    tool_name: often(
      "Bash",
      "Write",
      "Edit",
      "NotebookEdit",
      "apply_patch",
      "AskUserQuestion",
      "ExitPlanMode",
      "edit",
      "write_file",
      "ask_user_question",
    ),
    tool_input: fc.oneof({ arbitrary: input, weight: 9 }, junk),
    cwd: fc.constantFrom(folder, folder, `${folder}/\u202e${"x".repeat(2000)}`),
    session_id: often("s", "s".repeat(2000)),
    agent_id: junk,
    agent_type: junk,
    transcript_path: fc.constantFrom(null, folder, join(folder, "f")),
  });
  let raised = 0;
  const hooked = PROFILES.filter((profile) => "read" in profile);
  const property = fc.asyncProperty(payload, fc.constantFrom(...hooked), async (given, profile) => {
    let request: any;
    try {
      request = profile.read(payloadOf(Buffer.from(JSON.stringify(given))));
    } catch (error) {
      return void expect(error).toBeInstanceOf(ShoninError);
    }
    const put = async ({ isStale, ...subject }): Promise<any> => {
      const params = { agent: "claude", request: "r", waitMs: 1, subject, ...request.task };
      const raise = sourceMethods["source.raise"].params.parse(params);
      const [who, key] = [askerOf(profile, { id: "local", name: "here" }), Buffer.alloc(32)];
      const { shown, conversation } = draftOf(requestOf(raise, profile, who, key), who, key).draft;
      expect(shown + conversation.name + conversation.id).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
      expect(isStale?.() ?? false).toBe(false);
      raised++;
      return { state: "expired" };
    };
    expect(await permissionFor(profile, request.use, put, { home: join(folder, "home") })).toBeNull();
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
  expect(raised).toBeGreaterThan(250);
  expect([readdirSync(folder), readFileSync(join(folder, "f"), "utf8")]).toEqual([["f"], "a\nb\n"]);
});

test("a shell splits a quoted line into the words that it was made from", () => {
  const word = fc.string({ unit: fc.constantFrom(..."a=-~#'\"\\$`*?{},; \n!日") });
  const words = fc.sample(word, { seed: 6, numRuns: 500 });
  const line = commandLine(["printf", "%s\\0", ...words]);
  expect(execFileSync("bash", ["-c", line], { encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(words);
  expect(wordsOf(line).slice(2)).toEqual(words);
});
