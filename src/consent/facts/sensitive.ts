// The paths that matter more than their neighbours. The first entry that fits counts.
import type { Wording } from "./phrase.js";

export interface Sensitive {
  /** Tested on the whole path. Inside a repo, the path starts at the repo's own name. */
  matches: RegExp;
  /** What the file is, with `{0}` for its name. */
  is: Wording;
  /** Why a change to it matters. */
  why: Wording;
  /** The risk of changing it. */
  level: "medium" | "high";
  /** Set if reading it is a high risk too. */
  holdsSecrets?: boolean;
  examples: string[];
}

/** Any of these files or folders, and all that is beneath them. `*` stands for any part of one name. */
function named(list: string): RegExp {
  const names = list.trim().split(/\s+/);
  const patterns = names.map((name) => name.replaceAll(".", "\\.").replaceAll("*", "[^/]*"));
  return new RegExp(`(?:^|/)(?:${patterns.join("|")})(?:/|$)`, "i");
}

/** These only describe a secret, or are the public half of one. */
const HOLDS_NO_SECRET = /\.(?:example|sample|template|dist|defaults|schema|pub|md)$|\/known_hosts$/i;

export const SENSITIVE: Sensitive[] = [
  {
    matches: /(?:^|\/)(?:\.env(?:[.*?][^/]*)?|[^/]+\.env|\.dev\.vars)$/i,
    is: ["{0}", "{0}"],
    why: [
      "This file holds secrets, and says which services the project uses.",
      "秘密の値と、プロジェクトの接続先が書かれたファイルです。",
    ],
    level: "high",
    holdsSecrets: true,
    examples: [".env", "api/.env.production", "prod.env"],
  },
  {
    matches:
      named(`.ssh .aws .azure .kube .gnupg .password-store .docker/config.json .netrc .npmrc .pypirc .pgpass
      .my.cnf .git-credentials .vault-token .terraformrc .terraform.d .credentials.json .codex/auth.json .s3cfg
      .config/gcloud .config/gh .config/hub .config/op .config/rclone .config/sops .config/doctl .fly .oci .boto
      .cargo/credentials* .gem/credentials .m2/settings.xml .gradle/gradle.properties Library/Keychains keyrings
      id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.kdbx *.tfstate *.tfstate.backup
      kubeconfig kubeconfig.y*ml *.kubeconfig credentials.json *-credentials.json service-account*.json serviceAccountKey.json
      secrets.json secrets.y*ml secrets.toml .secrets .htpasswd etc/shadow proc/*/environ run/secrets
      .bash_history .zsh_history cookies.sqlite Default/Cookies`),
    is: ["the credentials in {0}", "認証情報 {0}"],
    why: [
      "Whoever holds these credentials can act as you.",
      "この認証情報があれば、あなたになりすまして操作できます。",
    ],
    level: "high",
    holdsSecrets: true,
    examples: ["~/.ssh/id_ed25519", "~/.aws/credentials", "certs/server.key", "terraform.tfstate"],
  },
  {
    matches:
      named(`.github/workflows .github/actions .gitlab-ci.yml .gitlab/ci .circleci .buildkite .travis.yml
      .drone.yml .woodpecker* .gitea/workflows .forgejo/workflows Jenkinsfile azure-pipelines.y*ml
      bitbucket-pipelines.yml cloudbuild.y*ml buildspec.y*ml codemagic.yaml bitrise.yml`),
    is: ["the CI workflow {0}", "CI ワークフロー {0}"],
    why: [
      "CI runs this file with the repo's secrets.",
      "CI はこのファイルを、リポジトリの秘密の値を使って実行します。",
    ],
    level: "high",
    examples: [".github/workflows/release.yml", ".gitlab-ci.yml"],
  },
  {
    matches: named(".git/hooks .husky .githooks .pre-commit-config.y*ml lefthook.y*ml .lefthook.y*ml"),
    is: ["the Git hook {0}", "Git フック {0}"],
    why: [
      "A Git hook runs by itself, as at every commit. One in .git shows in no pull request.",
      "Git フックはコミットなどのたびに自動で実行されます。.git 内の変更はプルリクエストに現れません。",
    ],
    level: "high",
    examples: [".git/hooks/pre-commit", ".husky/pre-push"],
  },
  {
    matches: named(".git .gitconfig .config/git"),
    is: ["Git's own files at {0}", "Git の管理ファイル {0}"],
    why: [
      "These files hold the repo's history, and settings that can make Git run any program.",
      "リポジトリの履歴と、Git に任意のプログラムを実行させられる設定が入っています。",
    ],
    level: "high",
    examples: [".git", ".git/config", "~/.gitconfig"],
  },
  {
    matches:
      named(`.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile
      .zlogin .cshrc .envrc .config/fish .config/systemd .config/autostart LaunchAgents LaunchDaemons spool/cron`),
    is: ["the start-up file {0}", "起動時の設定 {0}"],
    why: [
      "It runs by itself whenever a shell or the machine starts.",
      "シェルやマシンの起動のたびに、自動で実行されます。",
    ],
    level: "high",
    examples: ["~/.bashrc", "~/.zshenv", ".envrc"],
  },
  {
    matches:
      named(`CLAUDE.md CLAUDE.local.md AGENTS.md GEMINI.md QWEN.md .cursorrules .cursor/rules .claude/plans
      .claude/projects copilot-instructions.md`),
    is: ["the agent's instructions in {0}", "エージェントへの指示 {0}"],
    why: [
      "Agents follow this file in later sessions.",
      "エージェントは今後のセッションで、このファイルに従います。",
    ],
    level: "medium",
    examples: ["CLAUDE.md", "docs/AGENTS.md"],
  },
  {
    matches:
      named(`.claude .claude.json .codex .mcp.json .cursor .gemini .qwen .opencode opencode.json* .config/opencode
      .hermes .shonin .aider.conf.yml .vscode/mcp.json claude_desktop_config.json`),
    is: ["the agent settings in {0}", "エージェントの設定 {0}"],
    why: [
      "These settings decide what an agent may do without asking.",
      "エージェントが確認なしでできることを決める設定です。",
    ],
    level: "high",
    examples: [".claude/settings.json", "~/.codex/config.toml", ".mcp.json"],
  },
  {
    matches: /^\/(?:private\/)?(?:etc|boot|bin|sbin|lib\w*|usr|sys|dev|var\/lib|System)(?:\/|$)/,
    is: ["the system file {0}", "システムファイル {0}"],
    why: ["The whole machine depends on it.", "マシン全体に影響します。"],
    level: "high",
    examples: ["/etc/hosts", "/dev/sda", "/usr/bin/python3"],
  },
  {
    matches:
      named(`.vscode/settings.json .vscode/tasks.json .devcontainer CODEOWNERS .gitattributes .gitmodules .yarnrc*
      .pnpmfile.cjs .cargo/config* pip.conf mise.toml .mise.toml`),
    is: ["the tool settings in {0}", "ツールの設定 {0}"],
    why: [
      "Tools act on this file by themselves, outside the agent's session.",
      "エージェントのセッションの外でも、ツールがこのファイルに従って動きます。",
    ],
    level: "medium",
    examples: [".vscode/tasks.json", ".github/CODEOWNERS"],
  },
];

export function sensitivityOf(path: string): Sensitive | undefined {
  return SENSITIVE.find(
    ({ matches, holdsSecrets }) => matches.test(path) && !(holdsSecrets && HOLDS_NO_SECRET.test(path)),
  );
}

/** What a build, a test or a tool makes again by itself. */
export const REGENERATED =
  named(`node_modules dist build out target coverage htmlcov .nyc_output .next .nuxt .output
  .svelte-kit .turbo .vite .astro .angular .expo .docusaurus .parcel-cache .cache .eslintcache .*_cache __pycache__ .tox
  .nox .venv venv .coverage *.egg-info .gradle .terraform _build _site deps obj .build .dart_tool DerivedData Pods
  cmake-build-* CMakeFiles CMakeCache.txt zig-out .zig-cache vendor/bundle test-results playwright-report storybook-static
  tmp temp .tmp *.pyc *.o *.class *.log *.tmp *.orig *.rej *.bak *.swp *.prof *.out *.tsbuildinfo .DS_Store`);

/** Data that Git is unlikely to have a copy of. */
export const DATA_FILE = /\.(?:db|sqlite3?|dump|rdb|parquet|ckpt|pt|safetensors)$|(?:^|\/)backups?\//i;
