// What rules save the person in a day, and what they cost the bridge.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { reportOf } from "../dist/agents/calls.js";
import { countDay, replayDay } from "./day.mjs";
import { deviceOn, scratchFolder, startBridge } from "./rig.mjs";
import { interleaved, rounded } from "./stats.mjs";

/** SHONIN_DAY names another day's file. With SHONIN_DAY_ROWS set, each call's card is listed too. */
export async function measureDay() {
  const bridge = await startBridge();
  const rows = await replayDay(await deviceOn(bridge), bridge.source("claude"), process.env.SHONIN_DAY);
  for (const { line, label, asked, ask, suggestion } of process.env.SHONIN_DAY_ROWS ? rows : []) {
    const { risk, summary } = ask.card;
    console.error(
      line,
      label,
      asked ? "asked" : "-",
      risk.level,
      summary.en,
      suggestion ? `→ ${suggestion.reach.en}` : "",
    );
  }
  return countDay(rows);
}

/** The time from an ask to its allow, on a bridge with one rule and on one with a thousand. The last rule is the one that fits. */
export async function measureRules() {
  const folder = scratchFolder();
  mkdirSync(join(folder, ".git"));
  const { call } = reportOf(
    { tool: "Bash", input: { command: "npm test -- src/cart 2>&1 | tail -5" }, folder },
    {},
  );
  const subjects = [
    (n) => ({ command: `npm run task-${n}` }),
    (n) => ({ command: `tool-${n} run` }),
    (n) => ({ path: `generated/${n}/**` }),
    (n) => ({ domain: `host-${n}.example` }),
    (n) => ({ tool: `mcp__server__tool_${n}` }),
  ];
  const others = Array.from({ length: 999 }, (_, n) => ({
    action: ["allow", "ask", "deny"][n % 3],
    ...subjects[n % 5](n),
  }));
  async function decisionWith(rules) {
    const bridge = await startBridge();
    await (await deviceOn(bridge)).changeRules({
      op: "add",
      rules: [...rules, { action: "allow", command: "npm test" }],
    });
    const source = bridge.source("claude");
    return async () => {
      const started = performance.now();
      const { state } = await source.ask({ call, via: "hook", waitMs: 2000 });
      if (state !== "allowed") throw new Error(`The ask was ${state}.`);
      return performance.now() - started;
    };
  }
  const measures = { one: await decisionWith([]), thousand: await decisionWith(others) };
  const { one, thousand } = await interleaved(measures, { blocks: 10, each: 100, warmUp: 500 });
  return { one, thousand, ratio: rounded(thousand.p50 / one.p50) };
}
