// The command lines of clouds and hosted services. Each has hundreds of subcommands, so they are judged by their verbs.
import type { Command } from "../facts/model.js";
import { has } from "../facts/options.js";
import type { Details, FileUse, Program } from "./entry.js";

const GROUPS = "(?:[a-z][\\w-]* ){0,4}?";
const OPENS_TO_ALL =
  /0\.0\.0\.0\/0|public-read|allUsers|allAuthenticatedUsers|AdministratorAccess|roles\/owner/;

function lookAtChange({ words }: Command): Details {
  return words.some((word) => OPENS_TO_ALL.test(word)) ? { is: "widens" } : {};
}

/** Each operand is a local path or a bucket. The last is the destination. */
function lookAtTransfer(command: Command, rest: string[]): Details {
  const files = rest.flatMap((given, index): FileUse[] =>
    given.includes(":") ? [] : [{ given, access: index === rest.length - 1 ? "write" : "read" }],
  );
  const deletes = has(command, "--delete -d --delete-unmatched-destination-objects --remove");
  return { files, ...lookAtChange(command), ...(deletes && { is: "destroys" }) };
}

export const CLOUD: Program[] = [
  {
    names: "aws",
    selects: "--profile --endpoint-url",
    valued: "--region --output --acl --exclude --include",
    text: "--query --filter-pattern",
    switches: "--no-cli-pager --no-paginate",
    forms: [
      {
        on: "s3 (?:rm|rb)|\\S+ (?:batch-)?(?:delete|terminate|purge|deregister|remove|schedule-key-deletion|close)\\S*",
        is: "destroys",
      },
      { on: "\\S+ (?:stop|reboot|disable|failover)\\S*", is: "disrupts" },
      {
        on: "\\S+ \\S*(?:secret-value|password|token|credentials|access-key|assume-role|decrypt)\\S*|configure (?:get|set)",
        is: "secrets",
      },
      { with: "--with-decryption", is: "secrets" },
      {
        on: "iam (?:attach|put|create|add|update)\\S*|\\S+ (?:authorize\\S*|add-permission|put-\\S*(?:policy|acl|public-access-block))",
        is: "widens",
      },
      { on: "ses\\S* send\\S*|sns publish", is: "publishes" },
      { on: "s3 (?:cp|sync|mv)", is: "changes", look: lookAtTransfer },
      {
        on: "\\S+ (?:get-object|get-function\\S*|get-parameter\\S*|get-item|scan|query|describe-task-definition|list-functions)",
        is: "exposes",
      },
      {
        on: "s3 ls|logs (?:tail|filter-log-events)|\\S+ (?:describe|list|get|head|validate)\\S*",
        without: "--endpoint-url",
        is: "queries",
      },
      { on: "\\S+ \\S+", is: "changes", look: lookAtChange },
    ],
    examples: {
      low: [
        "aws s3 ls s3://assets",
        "aws --region eu-west-1 ec2 describe-instances",
        "aws sts get-caller-identity",
      ],
      medium: ["aws s3 cp dist/a.js s3://assets/", "aws lambda invoke --function-name f out.json"],
      high: [
        "aws s3 rm s3://assets --recursive",
        "aws s3 sync dist s3://assets --delete",
        "aws rds delete-db-instance --db-instance-identifier main",
        "aws secretsmanager get-secret-value --secret-id db",
        "aws iam attach-user-policy --user-name me",
        "aws s3 cp .env s3://assets/",
        "aws --profile prod ecs update-service --service web",
      ],
    },
  },
  {
    names: "gcloud az doctl hcloud oci ibmcloud stripe supabase vault consul nomad",
    selects: "--project --subscription --account --configuration",
    valued: "--region --zone --format -o --output -g --resource-group -n --name --limit",
    text: "--filter --query",
    switches: "-q --quiet",
    forms: [
      { on: `${GROUPS}(?:delete|destroy|purge|rm|remove|reset|drop)(?:-\\S+)?`, is: "destroys" },
      {
        on: `${GROUPS}(?:print-\\w+-token|get-access-token|versions access|secret (?:show|download)|keys (?:create|list)|api-keys|show-connection-string|kv get|token create)|read`,
        is: "secrets",
      },
      {
        on: `${GROUPS}(?:(?:add|set)-iam-policy\\S*|role assignment create|create-for-rbac|policy write)`,
        is: "widens",
      },
      { on: `${GROUPS}(?:stop|deallocate|disable|seal|revoke|cancel)`, is: "disrupts" },
      { on: "(?:refunds|payouts|transfers|charges) create", is: "publishes" },
      { on: "storage (?:cp|rsync|mv)", is: "changes", look: lookAtTransfer },
      {
        on: `${GROUPS}(?:create|update|deploy|set|add|push|start|restart|run-command|ssh|scp|execute|submit|import|export|patch|connect|call|put|write|login)`,
        is: "changes",
        look: lookAtChange,
      },
      {
        on: `${GROUPS}(?:list|ls|describe|show|get|get-value|status|retrieve|(?:logs|logging) (?:read|tail))`,
        is: "queries",
      },
    ],
    examples: {
      low: ["gcloud run services list", "az vm show -g rg -n vm", "gcloud logging read severity=ERROR"],
      medium: ["gcloud run deploy web --source .", "supabase db push"],
      high: [
        "gcloud sql instances delete main",
        "az group delete -n rg",
        "gcloud auth print-access-token",
        "vault kv get secret/db",
        "supabase db reset",
        "stripe refunds create --charge ch_1",
      ],
    },
  },
  {
    names: "gsutil rclone mc s3cmd azcopy restic borg velero",
    switches: "-m -q",
    forms: [
      { on: "rm|rb|del|remove|deletefile|cleanup|forget|prune|sync|move", is: "destroys" },
      { on: "admin \\w+ (?:rm|remove|disable)|key remove|uninstall", is: "destroys" },
      { on: "ls|lsl|lsd|du|stat|size|list|snapshots", is: "queries" },
      { on: "cp|copy|rsync|mirror|put|get", is: "changes", look: lookAtTransfer },
      { on: "iam|acl", is: "widens" },
    ],
    examples: {
      low: ["gsutil ls gs://a"],
      medium: ["gsutil cp a gs://a"],
      high: ["gsutil -m rm -r gs://a", "rclone sync a remote:b", "restic forget --prune"],
    },
  },
];
