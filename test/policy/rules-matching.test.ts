// What a set of rules makes of a call. Nothing here is run.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fill } from "../../src/consent/facts/phrase.js";
import { prepareCall } from "../../src/consent/index.js";
import { compile } from "../../src/policy/rules/compile.js";
import { adviceOn, allowanceFor, restrictionOn, ruleSetOf } from "../../src/policy/rules/judge.js";
import { ASKER, GITHUB, KEY, runs } from "../consent/cards.js";
import { scratchRepo } from "../support/repo.js";

const repo = scratchRepo();
const STARTER = { action: "allow", starter: true };
const allow = (command, more = {}) => ({ action: "allow", command, ...more });
const write = (file_path) => repo.call("Write", { file_path, content: "a\n" });

function caseOf(what, { via = "hook", agent = "claude", unattended = false, ...context } = {}) {
  const { card, facts } = prepareCall(typeof what === "string" ? repo.shell(what) : what, ASKER, KEY);
  const ask = {
    source: { id: "s", agent, name: agent },
    via: [via],
    card,
    kind: "approval",
    offered: ["once", "deny"],
  };
  return { ask, facts, context, unattended } as any;
}
const setOf = (rules) => ruleSetOf(rules.map((terms, index) => compile(`r${index}`, terms)));

function outcome(rules, what, circumstances?) {
  const [set, subject] = [setOf(rules), caseOf(what, circumstances)];
  return (
    restrictionOn(set, subject)?.terms.action ?? (allowanceFor(set, subject).length > 0 ? "allow" : "ask")
  );
}
const allowedAmong = (rules, calls) => calls.filter((call) => outcome(rules, call) === "allow");

describe("an allow", () => {
  const rules = [allow("npm test"), allow("git status"), allow("git push"), allow("echo"), allow("find")];

  test("covers a call whose every part has a rule, through harmless wrappers and filters", () => {
    const calls = [
      "npm test && git status",
      "npm test -- -t cart 2>&1 | grep -v ok | tail -5",
      "CI=1 timeout 60 /usr/bin/npm test 2>/dev/null",
      "cd src && bash -lc 'npm test'",
      "git -C src --no-pager status",
      "git push origin main",
      'echo "$(git status)"',
      "for v in a b; do npm test -- $v; done",
    ];
    expect(allowedAmong(rules, calls)).toEqual(calls);
  });

  test("that is for low risk covers no call whose card says more, and is not suggested for one", () => {
    const calls = ["rm debug.log", "rm src/old.ts", "rm -rf /tmp/scratch-1"];
    expect(allowedAmong([allow("rm", { onlyLow: true })], calls)).toEqual(["rm debug.log"]);
    const promisesLow = (call) =>
      adviceOn(setOf([]), caseOf(call)).suggestedRules[0].reach.en.includes("low risk");
    expect(calls.map(promisesLow)).toEqual([true, false, false]);
  });

  test("covers nothing else", () => {
    const calls = [
      ...[
        "npm testing",
        "npm run test",
        "./npm test",
        "npm test; touch x",
        "npm test | sh",
        "npm test | tee ~/x",
        "tail a",
      ],
      ...[
        "npm test | tail .env",
        "npm test | sort -o a",
        "echo x > a",
        "echo x > $PWD/a",
        "{ echo x; } > a",
        "echo $(touch x)",
      ],
      ...[
        "PATH=. npm test",
        "export NODE_OPTIONS=-rx; npm test",
        "env NODE_OPTIONS=-rx npm test",
        "X=1 bash -c 'npm test'",
      ],
      ...[
        "sudo npm test",
        "ssh host npm test",
        "xargs npm test",
        "eval 'npm test'",
        "npm test $ARGS",
        "cd / && npm test",
      ],
      ...[
        "git push origin main --force",
        "git -c core.pager=x status",
        "git --git-dir=x status",
        "git status --output=a",
      ],
      ...[
        "find . -exec touch x \\;",
        "find . -delete",
        "npm() { touch x; }; npm test",
        "npm test 'open",
        "echo ${X:=a}; npm test",
      ],
      ...[
        "env -C / npm test",
        "bash --rcfile x -ic 'npm test'",
        "time -o ~/x npm test",
        "npm test & touch x",
        "shonin pair; npm test",
      ],
    ];
    expect(allowedAmong(rules, calls)).toEqual([]);
  });

  test("with any uncovered command added, asks", () => {
    const covered = fc.constantFrom(
      "npm test",
      "git status -s | head -3",
      "CI=1 npm test 2>&1",
      "cd src && echo a",
    );
    const stranger = fc.constantFrom(
      "touch x",
      "whoami",
      "frob --all",
      "./run.sh",
      "git stash",
      "npm ci",
      "cat a",
      "ls",
    );
    const joints = [
      ...["; ", " && ", " || ", " | ", " & ", "\n"].flatMap((joint) => [
        (a, b) => a + joint + b,
        (a, b) => b + joint + a,
      ]),
      (a, b) => `${a} "$(${b})"`,
      (a, b) => `echo \`${b}\`; ${a}`,
      (a, b) => `${a} <(${b})`,
      (a, b) => `(${a}; ${b})`,
      (a, b) => `if ${a}; then ${b}; fi`,
      (a, b) => `CI=$(${b}) ${a}`,
      (a, b) => `echo <<EOF\n$(${b})\nEOF\n${a}`,
      (a, b) => `echo \${X:-$(${b})}; ${a}`,
      (a, b) => `echo a[$(${b})]; ${a}`,
      (a, b) => `${a} 2>$(${b})`,
    ];
    const property = fc.property(
      fc.array(covered, { minLength: 1, maxLength: 3 }),
      stranger,
      fc.constantFrom(...joints),
      fc.boolean(),
      (parts, other, join, wraps) => {
        const wrap = (script) => (wraps ? `timeout 5 bash -c '${script}'` : script);
        expect(outcome(rules, wrap(parts.join(" && ")))).toBe("allow");
        expect(outcome(rules, wrap(join(parts.join(" && "), other)))).toBe("ask");
      },
    );
    fc.assert(property, runs(400));
  });

  test("for a path covers edits and redirections there, and never a sensitive file or a link that leads away", () => {
    mkdirSync(join(repo.root, "docs"), { recursive: true });
    symlinkSync(repo.home, join(repo.root, "docs/out"));
    const rules = [{ action: "allow", path: "docs/**" }, allow("echo")];
    const inside = [write("docs/a.md"), write(join(repo.root, "docs/b/c.md")), "echo a > docs/a.md"];
    const outside = [
      write("src/a.ts"),
      write("docs/../a"),
      write("docs/out/a"),
      write("docs/CLAUDE.md"),
      "echo a > docs/out/a",
      "rm docs/a.md",
    ];
    expect(allowedAmong(rules, [...inside, ...outside])).toEqual(inside);
  });

  test("asks where the source's host has not resolved a path", () => {
    const { place, ...unplaced } = write("docs/a.md");
    for (const call of [unplaced, { ...unplaced, place: { ...place, links: {} } }]) {
      expect(
        outcome([STARTER, { action: "allow", path: "/**" }, { action: "allow", tool: "Write" }], call),
      ).toBe("ask");
    }
  });

  test("for a domain covers that host alone", () => {
    const fetch = (url) => repo.call("WebFetch", { url });
    const same = [fetch("https://ZOD.dev/api"), "curl -s https://zod.dev/a | head"];
    const others = [
      "https://zod.dev.evil.example",
      "https://zod.dev@evil.example",
      "https://evil.example\\@zod.dev",
      "https://a.zod.dev",
    ].map(fetch);
    const commands = [
      "curl https://zod.dev https://evil.example",
      "curl -o a https://zod.dev",
      "ssh zod.dev ls",
      "curl -x evil.example https://zod.dev",
    ];
    expect(allowedAmong([{ action: "allow", domain: "zod.dev" }], [...same, ...others, ...commands])).toEqual(
      same,
    );
  });

  test("holds only in its folder, and for its agent", () => {
    const rules = [allow("npm test", { folder: repo.root, agent: "claude" })];
    expect(outcome(rules, "npm test")).toBe("allow");
    expect(outcome(rules, "npm test", { agent: "codex" })).toBe("ask");
    expect(
      allowedAmong(rules, [
        repo.shell("npm test", `${repo.root}-2`),
        "npm --prefix .. test",
        "npm test ../other/a",
      ]),
    ).toEqual([]);
  });

  test.each([
    [{ sandbox: "outside" }, { outsideSandbox: true }],
    [{ sandbox: "unknown" }, { outsideSandbox: true }],
    [{ gated: true }, { tool: "Bash" }],
    [{ unattended: true }, { unattended: true }],
    [{ via: "cli", agent: "script" }, { agent: "script" }],
    [{ via: "sdk" }, { agent: "claude" }],
  ])("covers a call with %j only if it has %j", (circumstances, terms) => {
    expect(outcome([STARTER, allow("npm test")], "npm test", circumstances)).toBe("ask");
    expect(outcome([allow("npm test", terms)], "npm test", circumstances)).toBe("allow");
    const [{ rules }] = adviceOn(setOf([]), caseOf("npm test", circumstances)).suggestedRules;
    expect(rules).toMatchObject([terms]);
  });

  test("never answers a plan, or a call that is smart-denied or not shown whole", () => {
    const calls = [
      repo.call("ExitPlanMode", { plan: "a" }),
      { ...repo.shell("ls"), smartDenied: true },
      { ...repo.shell("ls"), incomplete: "redacted" },
    ];
    expect(allowedAmong([STARTER, { action: "allow", tool: "*" }], calls)).toEqual([]);
  });
});

describe("a deny", () => {
  test("sees through wrappers, variables, the order of flags and their short forms", () => {
    const rules = [allow("git"), { action: "deny", command: "git push --force" }];
    const denied = [
      ...[
        "git push origin main --force",
        "git push -f",
        "git push -uf origin x",
        "git -C . push --forc",
        "git push origin +main",
      ],
      ...[
        "/usr/bin/git push --force-with-lease",
        "sudo -u a timeout 5 env A=1 git push -f",
        "bash -c 'git push -f'",
        "\\git 'push' -f",
      ],
      ...[
        "F=--force; git push $F",
        'C="git push -f"; $C',
        "echo $(git push -f)",
        "ls | xargs git push -f",
        "ssh host git push -f",
      ],
      ...[
        "f() { git push -f; }",
        "while true; do git push -f; done",
        "eval git push -f",
        "echo 'git push -f' | sh",
      ],
    ];
    const spared = [
      "git push",
      "git commit -m 'git push --force'",
      "git stash push -f",
      "echo git push --force",
    ];
    expect([...denied, ...spared].filter((call) => outcome(rules, call) === "deny")).toEqual(denied);
  });

  test("for a path or a domain matches any use of it", () => {
    symlinkSync(repo.write("private/a", ""), join(repo.root, "shortcut"));
    const rules = [
      { action: "deny", path: "private/**" },
      { action: "deny", domain: "evil.example" },
    ];
    const denied = [
      write("private/b"),
      "cat shortcut",
      "rm -r private",
      "cd private && ls a",
      "frob private/a",
      "echo > src/../private/a",
    ];
    denied.push(
      "curl a.evil.example:8080",
      "git clone git@evil.example:a",
      "pip install https://evil.example/a",
    );
    expect(
      [...denied, "cat src/private.ts", "curl notevil.example"].filter(
        (call) => outcome(rules, call) === "deny",
      ),
    ).toEqual(denied);
  });

  test("wins over an ask, which wins over an allow, in any order", () => {
    const [yes, maybe, no] = [
      allow("npm test"),
      { action: "ask", command: "npm" },
      { action: "deny", tool: "bash" },
    ];
    expect(
      [
        [yes, maybe],
        [maybe, yes],
        [no, maybe, yes],
        [yes, maybe, no],
      ].map((rules) => outcome(rules, "npm test")),
    ).toEqual(["ask", "ask", "deny", "deny"]);
  });
});

describe("the starter set", () => {
  test("covers everyday work in the repo", () => {
    const calls = [
      ...[
        write("src/new.ts"),
        "cat src/*.ts | wc -l",
        "mkdir -p a/b && mv c a/b/",
        "sed -i s/a/b/ src/a.ts",
        "npm test > test.log 2>&1",
      ],
      ...[
        "git add -A && git commit -m x",
        "git switch -c x",
        "source .venv/bin/activate && pytest -q",
        "cargo clippy",
        "go vet ./...",
      ],
      ...[
        "gh pr view 1",
        "kubectl get pods",
        "curl -s localhost:3000/health",
        repo.call("mcp__github__get_issue", {}),
      ],
    ];
    expect(allowedAmong([STARTER], calls)).toEqual(calls);
  });

  test("never covers a sensitive path, a secret, a fetch, a steering variable, lost work or another folder", () => {
    repo.write("-rf", "");
    const calls = [
      ...[
        write(".env"),
        write(".github/workflows/a.yml"),
        write("AGENTS.md"),
        write("../a"),
        "cat .git/config",
        "cat .env",
        "ls ~",
      ],
      ...[
        "env",
        "echo $API_TOKEN",
        "gh auth token",
        "kubectl get secret a -o yaml",
        "git config -l",
        "docker inspect a",
      ],
      ...[
        "curl https://example.com",
        repo.call("WebFetch", { url: "https://example.com" }),
        "git clone https://example.com/a",
        "git pull",
      ],
      ...[
        "PATH=bin npm test",
        "NODE_OPTIONS=-rx npm test",
        "git stash drop",
        "git checkout .",
        "git config a.b c",
        "git push",
        "rm a.ts",
      ],
      ...[
        "npm install a",
        "npx some-tool",
        "npm test > ../a",
        "cd .. && ls",
        "source a.sh",
        "wc *",
        "ln -s / a",
        "npm run deploy",
      ],
      ...[repo.shell("npm test", repo.home), repo.call("mcp__stranger__get_thing", {})],
    ];
    expect(allowedAmong([STARTER], calls)).toEqual([]);
  });
});

describe("a suggestion", () => {
  const best = (what, rules = []) => adviceOn(setOf(rules), caseOf(what)).suggestedRules[0]?.rules;

  test.each([
    ["npm test 2>&1 | tail", ["npm test -- a"], ["npm run lint", "npm publish"]],
    ["git push -u origin a", ["git push origin b"], ["git push origin main", "git push --tags", "git stash"]],
    ["npm install", ["npm install"], ["npm install left-pad"]],
    ["python scripts/seed.py 3", ["python scripts/seed.py 4"], ["python other.py"]],
    [
      "docker compose exec web pytest",
      ["docker compose exec web pytest -x"],
      ["docker compose exec web sh", "docker compose exec db pytest"],
    ],
    ["psql -c 'SELECT 1'", ["psql -c 'SELECT 2'"], ["psql -c 'INSERT INTO a VALUES (1)'"]],
    [
      "curl https://a.example/x",
      ["curl https://a.example/y"],
      ["curl -d x https://a.example", "curl https://b.example"],
    ],
    ["git fetch && npm ci > ci.log", ["npm ci", "git fetch origin"], ["npm ci > other.log"]],
  ])("for %s covers %j and not %j", (command, covered, spared) => {
    expect(allowedAmong(best(command), [command, ...covered, ...spared])).toEqual([command, ...covered]);
  });

  test.each([
    "bash",
    "python -c 'print(1)'",
    "node",
    "npx",
    "git push -f",
    "xargs",
    "env",
    "PATH=x npm test",
    `frob --token ${GITHUB}`,
    "a $B",
  ])("is not made for %s", (command) => expect(best(command)).toBeUndefined());

  test.each([
    ["npm test && npm run dev", "No rule covers “npm run dev”."],
    ["npm test > ../a", "../a is outside the repo, and no rule covers it."],
    ["A=1 npm test", "The rule for “npm test” does not name a variable that this call sets."],
    ["npm test; git push -f", "No rule allows a call that is high risk."],
    ["frob", undefined],
  ])("for %s comes with why the nearest rule missed", (command, why) => {
    const advice = adviceOn(setOf([allow("npm test")]), caseOf(command));
    expect(advice.why && fill(advice.why, String).en).toBe(why);
  });
});

test.each([
  [{ action: "allow" }, "needs a command"],
  [allow("npm test && ls"), "one command"],
  [allow("npm 'test"), "not valid shell"],
  [allow("npm $X"), "variable"],
  [allow("npm\u200b test"), "hidden"],
  [allow(`frob --token ${GITHUB}`), "secret"],
  [{ action: "deny", path: "a/[b" }, "a [ with no ]"],
  [{ action: "deny", path: "a/{b,c" }, "a { with no }"],
  [{ action: "deny", path: "a/[[:digit:]]" }, "Write a range"],
  [{ action: "deny", path: "{a,b}".repeat(100) }, "over 256 combinations"],
  [{ action: "deny", path: "../a" }, "`..`"],
  [{ action: "allow", domain: "https://a.example/docs" }, "no path"],
  [{ action: "allow", tool: "Bash(npm test)" }, "only the tool's name"],
  [{ action: "deny", command: "ls", onlyLow: true }, "Only an allow"],
])("the rule %j is refused with the cause", (terms, cause) => {
  expect(() => compile("", terms)).toThrow(cause);
});
