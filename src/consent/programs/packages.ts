// Package managers, and the runners that start a project's own tools.
import type { Command } from "../facts/model.js";
import { has } from "../facts/options.js";
import { say } from "../facts/phrase.js";
import type { Details, Form, Program } from "./entry.js";
import { programNamed } from "./index.js";
import { lookAtTasks } from "./tasks.js";

const FROM_AN_ADDRESS = /(?:^| |@)(?:https?:|git[+:@]|github:)/;

/** For a runner whose next operand is the command. `quiet` are the flags that leave it transparent. */
function running(quiet: string, mayDownload?: (command: Command, name: string) => boolean): Form["look"] {
  return (command, rest): Details => {
    const at = command.places[command.operands.length - rest.length];
    if (at === undefined) return { signature: null };
    const flags = command.words.slice(1, at).filter((word) => word.startsWith("-"));
    const isTransparent = flags.every((flag) => ["--", ...quiet.split(" ")].includes(flag));
    return { starts: { at, isTransparent, mayDownload: mayDownload?.(command, rest[0] ?? "") } };
  };
}

const asksForDownload = ({ words }: Command, name: string): boolean =>
  /^(?:-y|--yes|-p|--package)/.test(words[1] ?? "") || /.@|:/.test(name);
const runsFetched = running("", () => true);

/** A rule for installing what the project already lists must not cover a new package. */
const ADDS: Form = {
  where: /^[^.]/,
  is: "installs",
  apart: true,
  says: ["Install {*}", "{*} をインストール"],
  look: ({ operands }, rest) =>
    FROM_AN_ADDRESS.test(rest.join(" "))
      ? {
          is: "downloadsCode",
          says: say(["Install code from {0}", "{0} からコードをインストール"], rest.join(" ")),
        }
      : { files: [], signature: operands },
};

/** pnpm, Yarn and Bun take a script's name, or a tool's, as if it were a subcommand. */
const lookAtShorthand: Form["look"] = (command, rest, input) => {
  const [name = ""] = rest;
  const isTool =
    programNamed(name)?.entry.forms.some(({ is }) => is === "checks" || is === "changes") && name !== "test";
  return isTool
    ? (running("-s --silent")?.(command, rest, input) ?? {})
    : lookAtTasks(command, rest.slice(0, 1));
};

export const PACKAGES: Program[] = [
  {
    names: "npm pnpm yarn bun",
    folder: "--prefix -C --dir --cwd",
    valued: "-w --workspace --filter -F --tag --registry",
    switches: "-s --silent -r --recursive --workspaces --if-present",
    runs: "--script-shell --node-options --userconfig -c --call -e --eval",
    same: "-g=--global -D=--save-dev",
    forms: [
      { on: "(?:npm )?publish|dist-tag (?:add|rm)|deprecate", is: "publishes" },
      { on: "unpublish", is: "destroys" },
      { on: "token|login|adduser|owner|access", is: "secrets" },
      { on: "config set (?:registry|\\S*_auth\\S*|ignore-scripts|strict-ssl|script-shell)", is: "widens" },
      { on: "dlx|create|init(?= )", is: "runs", look: runsFetched },
      { on: "exec|x", is: "runs", look: running("-s --silent -r --no --no-install", asksForDownload) },
      { on: "install|i|add", ...ADDS },
      { on: "audit fix", is: "installs" },
      { on: "install|i|ci|remove|rm|uninstall|update|up|upgrade|dedupe|prune|rebuild|link", is: "installs" },
      {
        on: "ls|list|why|explain|outdated|view|info|show|audit",
        without: "--fix",
        is: "queries",
        look: (_, rest) => (rest.some((word) => word.includes(":")) ? { is: "fetches" } : {}),
      },
      { on: "version|config \\w+|cache \\w+|pkg \\w+|pack", is: "adjusts" },
      {
        on: "(?:workspace \\S+ )?(?:run|run-script)",
        is: "runs",
        look: (command, rest) => lookAtTasks(command, rest.slice(0, 1)),
      },
      { on: "t", is: "checks" },
      { on: "workspace \\S+", is: "runs", look: lookAtShorthand },
      { where: /./, is: "runs", look: lookAtShorthand },
    ],
    examples: {
      low: [
        "npm test -- -t 'deletes a user'",
        "npm run lint:fix",
        "pnpm --filter web test",
        "yarn build",
        "pnpm vitest run",
        "npm run build:prod",
        "npm ls zod",
      ],
      medium: [
        "npm ci",
        "npm install zod",
        "npm run dev",
        "npm run db:seed",
        "npm run test:deploy",
        "npm publish --dry-run",
        "npm --prefix ../x test",
      ],
      high: [
        "npm publish",
        "yarn npm publish",
        "npm unpublish x@1",
        "npm run db:reset",
        "npm run deploy:prod",
        "npm install github:x/y",
        "pnpm dlx some-tool",
        "pnpm prisma migrate reset",
      ],
    },
  },
  {
    names: "npx bunx pnpx",
    valued: "-p --package",
    runs: "-c --call",
    forms: [{ is: "runs", look: running("--no --no-install", asksForDownload) }],
    examples: {
      low: ["npx vitest run", "npx tsc --noEmit"],
      medium: ["npx some-tool", "npx -y prettier --check ."],
      high: ["npx -y some-tool", "npx some-tool@latest"],
    },
  },
  {
    names: "uvx",
    valued: "--from --with --python",
    forms: [{ is: "runs", look: runsFetched }],
    examples: { low: ["uvx ruff check ."], high: ["uvx some-tool"] },
  },
  {
    names: "pip uv poetry pipenv pdm hatch pipx conda mamba micromamba twine",
    valued:
      "-r -e -c -i --requirement --index-url --extra-index-url --with --python --group --extra --package -n",
    folder: "--directory --project",
    switches: "-q --quiet",
    forms: [
      { on: "publish|upload", is: "publishes" },
      { on: "tool run", is: "runs", look: runsFetched },
      {
        on: "run",
        is: "runs",
        look: (command, rest, input) =>
          (command.program === "pipx" ? runsFetched : running("-q --quiet --frozen --locked --no-sync"))?.(
            command,
            rest,
            input,
          ) ?? {},
      },
      {
        on: "(?:pip )?install|add",
        with: "-i --index-url --extra-index-url --trusted-host",
        is: "downloadsCode",
      },
      { on: "(?:pip |tool )?install|add", ...ADDS },
      {
        on: "(?:pip )?(?:install|uninstall|sync|compile)|lock|remove|update|venv",
        is: "installs",
        look: (command) => (has(command, "--all") ? { is: "destroys" } : {}),
      },
      { on: "(?:pip )?(?:list|show|freeze|check)|tree", is: "queries" },
      { on: "cache \\w+", is: "adjusts" },
      { on: "build", is: "checks" },
    ],
    examples: {
      low: ["pip list", "uv run pytest -x", "poetry run mypy ."],
      medium: ["pip install -r requirements.txt", "uv add httpx", "uv run python app.py", "pip cache purge"],
      high: [
        "twine upload dist/*",
        "poetry publish",
        "pip install git+https://x.example/y",
        "uv run alembic downgrade base",
      ],
    },
  },
  {
    names: "bundle gem composer pod",
    forms: [
      { on: "push|trunk push", is: "publishes" },
      { on: "exec", is: "runs", look: running("") },
      { on: "install|add|require", ...ADDS },
      { on: "install|update|remove|uninstall|dump-autoload", is: "installs" },
      { on: "list|show|info|outdated|check|validate|audit", is: "queries" },
      { on: "test|lint|run(?:-script)? (?:test|lint)", is: "checks" },
    ],
    examples: {
      low: ["bundle exec rspec", "composer test"],
      medium: ["bundle install"],
      high: ["gem push a.gem", "gem yank a -v 1"],
    },
  },
  {
    names: "apt apt-get dnf yum apk brew pacman",
    switches: "-y -q",
    forms: [
      { on: "remove|purge|autoremove|erase|del", is: "destroys" },
      { on: "install|add", ...ADDS },
      { on: "update|upgrade|uninstall", is: "installs" },
      { on: "list|search|show|info", is: "looksUp" },
    ],
    examples: { low: ["brew list"], medium: ["brew install jq"], high: ["apt-get -y purge openssh-server"] },
  },
];
