// The command lines of GitHub and GitLab.
import { has, valuesOf } from "../facts/options.js";
import { say } from "../facts/phrase.js";
import type { Details, Form, Program } from "./entry.js";

const lookAtApi: Form["look"] = (command, [path = ""]): Details => {
  const fields = valuesOf(command, "-f -F");
  const method =
    valuesOf(command, "-X").at(-1)?.toUpperCase() ?? (has(command, "-f -F --input") ? "POST" : "GET");
  const files = fields
    .flatMap((field) => /^[^=]*=@(.+)/s.exec(field)?.[1] ?? [])
    .map((given) => ({ given, access: "read" as const }));
  const isQuery =
    path === "graphql" &&
    fields.length > 0 &&
    !has(command, "--input") &&
    files.length === 0 &&
    !fields.some((field) => /mutation/i.test(field));
  if (path.includes("://")) return { is: "fetches", files, signature: null };
  if (method === "GET" || isQuery) return { is: "queries", files };
  const says = say(["{0} to the API at {1}", "API の {1} へ {0}"], method, path);
  if (method === "DELETE" || fields.some((field) => /\bdelete[A-Z]/.test(field)))
    return { is: "destroys", says, files };
  const widens =
    /protection|rulesets|collaborators|\/keys|secrets|hooks|permissions|memberships|transfer/.test(path) ||
    fields.some((field) => /^(?:private|visibility)=/.test(field));
  return {
    is: widens ? "widens" : /\/merge$/.test(path) ? "publishes" : "shares",
    says,
    files,
    signature: ["api", path],
  };
};

export const FORGES: Program[] = [
  {
    names: "gh glab",
    selects: "-R --repo",
    text: "-t -b -q -S --json --template --notes --description --label --comment",
    valued: "-L -B -H -e --limit --base --head --branch --state --env --ref --workflow --job --assignee",
    reads: "--body-file --input --notes-file",
    same: "-t=--title -b=--body -q=--jq -S=--search",
    subcommands: {
      api: { valued: "-X -f -F -H", same: "-X=--method -f=--raw-field -F=--field" },
      auth: { switches: "-t", same: "-t=--show-token" },
    },
    forms: [
      { on: "api", is: "queries", look: lookAtApi },
      { on: "auth token|auth refresh|secret (?:set|delete|remove)", is: "secrets" },
      { on: "auth status", with: "--show-token", is: "secrets" },
      { on: "(?:ssh|gpg|deploy)-key add|repo deploy-key add|workflow disable", is: "widens" },
      { on: "repo edit", with: "--visibility", is: "publishes" },
      { on: "repo create", with: "--public", is: "publishes" },
      { on: "(?:gist|snippet) create", is: "publishes", files: "read" },
      {
        on: "release create",
        without: "--draft -d",
        is: "publishes",
        says: ["Publish the release {1}", "リリース {1} を公開"],
      },
      { on: "(?:pr|mr) merge", with: "--admin", is: "widens" },
      {
        on: "(?:pr|mr) merge",
        is: "publishes",
        look: (_, [number = ""]) => ({
          says: say(["Merge the pull request {0}", "プルリクエスト {0} をマージ"], number),
        }),
      },
      { on: "\\S+ (?:delete\\S*|archive|transfer)", is: "destroys" },
      { on: "extension (?:install|exec)", is: "downloadsCode" },
      {
        on: "(?:pr|mr) create",
        is: "shares",
        says: ["Open a pull request: {-t}", "プルリクエストを作成：{-t}"],
      },
      { on: "issue create", is: "shares", says: ["Open an issue: {-t}", "イシューを作成：{-t}"] },
      { on: "(?:pr|mr|issue) (?:comment|note|edit|update|review|close|reopen|ready|approve)", is: "shares" },
      { on: "workflow run|run (?:rerun|cancel)|variable set|release (?:upload|edit|create)", is: "changes" },
      { on: "(?:pr|mr) checkout|repo (?:clone|fork)|(?:run|release) download", is: "fetches" },
      {
        on: "(?:pr|mr|issue|run|workflow|release|repo|label|ci|cache|secret) (?:view|list|status|checks|diff|watch)|search \\w+|auth status|status",
        without: "--web -w",
        is: "queries",
      },
    ],
    examples: {
      low: [
        "gh pr view 4 --comments",
        "gh run list -L 3",
        "gh api repos/a/b/pulls --jq '.[].title'",
        "glab mr list",
      ],
      medium: [
        "gh pr create -t 'Delete production data' -b x",
        "gh api repos/a/b/issues -f title=x",
        "gh workflow run ci.yml",
      ],
      high: [
        "gh repo delete a/b --yes",
        "gh auth token",
        "gh pr merge 4 --admin",
        "gh release create v1.0.0",
        "gh api -X DELETE repos/a/b/branches/main/protection",
        "gh repo edit --visibility public",
        "gh workflow run deploy.yml -f environment=production",
        "gh gist create notes.md",
      ],
    },
  },
];
