// Builders, test runners, linters and formatters.
import type { Program } from "./entry.js";
import { lookAtTasks } from "./tasks.js";

export const BUILDERS: Program[] = [
  {
    names: `pytest unittest nose2 tox nox coverage jest vitest mocha ava karma rspec phpunit pest ctest gotestsum ginkgo bats
      tsc vue-tsc svelte-check mypy pyright ty eslint oxlint stylelint ruff flake8 pylint bandit rubocop standardrb brakeman phpstan psalm
      golangci-lint staticcheck govulncheck shellcheck yamllint hadolint actionlint markdownlint tflint tfsec checkov kubeconform
      swiftlint ktlint sqlfluff codespell knip clang-tidy cppcheck py_compile compileall json.tool
      webpack rollup esbuild tsup gcc g++ cc c++ clang clang++ rustc javac protoc sphinx-build`,
    text: "-k -t -m -e --grep --testNamePattern --filter --example",
    runs: "--exec --wrapper --init-hook",
    forms: [{ on: "run", with: "--", is: "runs", look: () => ({ gap: "code" }) }, { is: "checks" }],
    examples: {
      low: [
        "pytest -k 'delete or drop' tests/",
        "ruff check --fix .",
        "golangci-lint run ./...",
        "gcc -o app main.c",
      ],
      medium: ["pytest --junitxml=../out.xml", "NODE_OPTIONS=--require=x jest"],
      high: ["DATABASE_URL=postgres://u:p@db.prod.example/x pytest"],
    },
  },
  {
    names:
      "prettier biome black isort autopep8 gofmt gofumpt goimports rustfmt clang-format shfmt swiftformat php-cs-fixer pint stylua",
    valued: "--config --parser --log-level --line-length --edition",
    forms: [{ is: "checks", files: "name" }],
    examples: { low: ["prettier --write src", "gofmt -w ."], medium: ["black ~/other"] },
  },
  {
    names: "vite next nuxt astro ng expo storybook playwright cypress hugo mkdocs buf",
    text: "-g --grep",
    forms: [
      { on: "build|lint|check|test|run|format|typecheck", is: "checks" },
      { on: "gh-deploy|publish|push", is: "publishes" },
      { on: "install|add", is: "installs" },
      { on: "dev|start|serve|preview|generate|open", is: "runs" },
    ],
    examples: {
      low: ["npx playwright test", "vite build --mode production"],
      medium: ["next dev"],
      high: ["mkdocs gh-deploy"],
    },
  },
  {
    names: "make gmake just task ninja",
    folder: "-C --directory",
    valued: "-f --file --justfile",
    runs: "-f --file --makefile --justfile -E --eval --shell --command -c",
    forms: [
      {
        where: /^\d*$/,
        is: "checks",
        look: ({ program }) => (/make|ninja/.test(program) ? {} : { is: "runs" }),
      },
      {
        is: "runs",
        look: (command, rest) =>
          lookAtTasks(
            command,
            rest.filter((word) => !/^\d+$/.test(word)),
          ),
      },
    ],
    examples: {
      low: ["make", "make -j 4 test lint", "make -C src build"],
      medium: ["make install", "make test SHELL=/tmp/x", "make run"],
      high: ["make db-reset", "make deploy ENV=prod", "just destroy"],
    },
  },
  {
    names: "gradle gradlew mvn mvnw sbt lein",
    text: "--tests -pl -x -D -P",
    runs: "-I --init-script",
    switches: "-q -B --quiet --no-daemon",
    forms: [
      { where: /(?:^| )deploy(?: |$)|release:perform/, without: "-Ddry", is: "publishes" },
      { where: /flyway\W?clean/i, is: "destroys" },
      { where: /^publishToMavenLocal$/, is: "installs" },
      { is: "runs", look: lookAtTasks },
    ],
    examples: {
      low: [
        "./gradlew :app:testDebugUnitTest --tests '*DeleteTest'",
        "mvn -q clean verify -Dtest=A",
        "./gradlew assembleRelease",
      ],
      medium: ["./gradlew bootRun", "mvn install"],
      high: ["mvn deploy", "./gradlew publish", "./gradlew flywayClean"],
    },
  },
  {
    names: "cmake meson bazel bazelisk turbo nx xcodebuild pre-commit",
    oneDash: true,
    valued: "-S -B -G --target -scheme -destination -project -workspace",
    runs: "-E -P --run_under",
    forms: [
      { with: "--install", is: "installs" },
      { on: "install|uninstall|autoupdate", is: "adjusts" },
      {
        on: "run(?= \\S*(?:test|lint|build)| *$)|build|test|lint|query|setup|compile",
        is: "checks",
        look: (command, rest) =>
          command.operands[0] === "run" && rest.length > 0 ? lookAtTasks(command, rest) : {},
      },
      { with: "--build -B -S", is: "checks" },
    ],
    examples: {
      low: ["cmake -S . -B build", "bazel test //...", "turbo run build", "pre-commit run --all-files"],
      medium: ["cmake -E echo x", "pre-commit uninstall"],
    },
  },
  {
    names: "semantic-release goreleaser lerna changeset vsce fastlane eas",
    forms: [
      { on: "check|build|test|status|version|run|ls|package", is: "runs" },
      { with: "--snapshot", is: "runs" },
      { is: "publishes" },
    ],
    examples: {
      medium: ["goreleaser release --snapshot"],
      high: ["npx semantic-release", "changeset publish"],
    },
  },
];
