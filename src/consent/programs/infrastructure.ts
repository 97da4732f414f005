// Infrastructure as code, and the platforms that host an app.
import { valuesOf } from "../facts/options.js";
import type { Program } from "./entry.js";

export const INFRASTRUCTURE: Program[] = [
  {
    names: "terraform tofu terragrunt",
    oneDash: true,
    folder: "-chdir",
    valued: "-var -var-file -target",
    writes: "-out",
    same: "-auto-approve=--auto-approve -destroy=--destroy",
    forms: [
      {
        on: "(?:run-all )?destroy",
        is: "destroys",
        says: ["Destroy all that Terraform manages here", "Terraform が管理するリソースをすべて削除"],
      },
      { on: "(?:run-all )?apply", with: "-destroy", is: "destroys" },
      {
        on: "(?:run-all )?apply",
        with: "-auto-approve",
        is: "unreviewed",
        says: ["Apply Terraform changes with no review", "Terraform の変更を確認なしで適用"],
      },
      { on: "state (?:rm|push|mv)|force-unlock|taint|workspace delete", is: "destroys" },
      {
        on: "(?:run-all )?apply",
        is: "changes",
        says: ["Apply Terraform changes", "Terraform の変更を適用"],
      },
      { on: "state pull|output(?= )", is: "exposes" },
      { on: "output|show", with: "-json -raw", is: "exposes", apart: true },
      { on: "fmt|validate|version|providers|graph", is: "checks" },
      { on: "plan|show|output|state (?:list|show)|workspace (?:list|show)", is: "queries" },
      { on: "init|get", is: "installs" },
      { on: "import|refresh|workspace \\w+", is: "changes" },
    ],
    examples: {
      low: ["terraform fmt -check", "AWS_PROFILE=staging terraform plan -var-file=staging.tfvars"],
      medium: ["terraform init", "terraform apply tfplan", "terraform plan -var-file=prod.tfvars"],
      high: [
        "terraform destroy",
        "terraform -chdir=infra apply --auto-approve",
        "cd envs/prod && terraform apply",
        "terraform state rm aws_db.main",
      ],
    },
  },
  {
    names: "pulumi cdk sam serverless sls",
    selects: "-s --stack --stage --profile",
    forms: [
      { on: "remove|down|stack rm|cancel", is: "destroys" },
      { with: "--show-secrets", is: "secrets" },
      {
        on: "up|update|deploy",
        with: "-y --yes --skip-preview --require-approval --no-confirm-changeset",
        is: "unreviewed",
      },
      { on: "up|update|deploy|refresh", is: "changes" },
      { on: "synth|build|validate|package", is: "checks" },
      { on: "preview|diff|ls|list|logs|info|stack ls", is: "queries" },
    ],
    examples: {
      low: ["pulumi preview", "npx cdk synth"],
      medium: ["cdk deploy"],
      high: ["pulumi up -y", "cdk destroy", "sls deploy --stage prod"],
    },
  },
  {
    names: "ansible ansible-playbook ansible-vault",
    valued: "-i --inventory -l --limit -m -e -t --tags",
    text: "-a --args",
    forms: [
      { on: "view|decrypt", is: "secrets" },
      { with: "--syntax-check --list-tasks --list-hosts", is: "checks" },
      { with: "--check -C", is: "looksUp" },
      {
        is: "changes",
        look: (command, rest) => ({
          scripts: valuesOf(command, "-a --args").map((script) => `ssh host ${JSON.stringify(script)}`),
          signature: rest,
        }),
      },
    ],
    examples: {
      low: ["ansible-playbook site.yml --check"],
      medium: ["ansible-playbook -i staging site.yml"],
      high: ["ansible-playbook -i prod site.yml", "ansible all -m shell -a 'rm -rf /srv'"],
    },
  },
  {
    names: "heroku fly flyctl vercel netlify wrangler railway firebase",
    selects: "-a --app --project --env -e",
    text: "--command",
    forms: [
      {
        on: "pg:reset|pg:backups:restore|remove|rm|(?:\\w+ )(?:rm|remove)|hosting:disable|database:remove",
        is: "destroys",
      },
      { on: "config|config:get|auth:token|auth token|pg:credentials\\S*|env pull|variables", is: "secrets" },
      {
        on: "run",
        is: "runs",
        look: ({ places }) => (places[1] ? { starts: { at: places[1], isElsewhere: true } } : {}),
      },
      { on: "logs|status|ps|ls|list|inspect|whoami|releases|tail", is: "queries" },
      { on: "dev|serve|build|emulators:start", is: "runs" },
      {
        on: "deploy|up|publish|rollback|promote|config:(?:un)?set|secrets? (?:set|put|unset)|ps:scale|scale",
        is: "changes",
      },
      { with: "--prod", is: "production" },
    ],
    examples: {
      low: ["fly logs"],
      medium: ["vercel deploy"],
      high: ["vercel --prod", "heroku pg:reset DATABASE", "fly apps destroy web", "fly deploy -a web-prod"],
    },
  },
];
