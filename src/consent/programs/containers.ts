// Containers and Kubernetes.
import type { Command } from "../facts/model.js";
import { has, valuesOf } from "../facts/options.js";
import { say } from "../facts/phrase.js";
import { sensitivityOf } from "../facts/sensitive.js";
import type { Details, FileUse, Form, Program } from "./entry.js";

const COMPOSE = "(?:compose )?";
const OF_A_CONTAINER = "(?:compose |container )?";

/** `rest` starts with the container or the image. Flags after the command are that command's own. */
function lookAtContainer(command: Command, rest: string[]): Details {
  const at = command.places[command.operands.length - rest.length + 1];
  const own = command.words.slice(0, at);
  const mounts = valuesOf(command, "-v --mount").filter((mount) => own.some((word) => word.endsWith(mount)));
  const sources = mounts.map(
    (mount) => /(?:source|src)=([^,]+)/.exec(mount)?.[1] ?? mount.split(":")[0] ?? "",
  );
  const isUnconfined =
    own.some((word) => /^--(?:privileged|cap-add|security-opt|device|pid[= ]?host|pid$)/.test(word)) ||
    sources.some(
      (source) => /^(?:\/|~\/?|\/home|\/root)$|docker\.sock/.test(source) || sensitivityOf(source),
    );
  const files = sources.flatMap((given): FileUse[] =>
    /^[/.~]/.test(given) ? [{ given, access: "write" }] : [],
  );
  const signature = command.operands.slice(0, command.operands.length - rest.length + 1);
  return {
    is: isUnconfined ? "widens" : "runs",
    files,
    signature,
    starts: at === undefined ? undefined : { at, isElsewhere: true },
  };
}

const lookAtPod: Form["look"] = ({ words }) => {
  const at = words.indexOf("--") + 1;
  return at > 0 && at < words.length ? { starts: { at, isElsewhere: true } } : { signature: null };
};

const KINDS: Record<string, [en: string, ja: string]> = {
  pvc: ["volume claim", "ボリューム要求"],
  pv: ["volume", "ボリューム"],
  ns: ["namespace", "名前空間"],
  namespace: ["namespace", "名前空間"],
};

const lookAtDelete: Form["look"] = (command, [kind = "", ...names]): Details => {
  const noun = Object.hasOwn(KINDS, kind) && names.length > 0 ? KINDS[kind] : undefined;
  const all = [kind, ...names, ...valuesOf(command, "-f -k"), has(command, "--all") ? "--all" : ""]
    .filter(Boolean)
    .join(" ");
  const says = noun
    ? say([`Delete the ${noun[0]} {0}`, `${noun[1]} {0} を削除`], names.join(", "))
    : say(["Delete {0}", "{0} を削除"], all);
  // Its controller makes a pod again.
  const isOnePod =
    /^(?:pods?|po)(?:\/|$)/.test(kind) &&
    !names.some((name) => name.includes("/")) &&
    !has(command, "--all -A -l --force");
  return { says, is: isOnePod ? "changes" : "destroys" };
};

export const CONTAINERS: Program[] = [
  {
    names: "docker podman nerdctl docker-compose podman-compose",
    selects: "--context -H --host",
    valued: `-f --file -p --project-name --profile --env-file -e --env -v --mount -w --workdir -u --user --name --network --platform
      --entrypoint --build-arg --target --tag --tail --since --publish --add-host --memory --cpus --restart --label --gpus`,
    text: "--format --filter",
    same: "-v=--volume=--volumes",
    switches: "--rm -d -i -t -T -q",
    subcommands: {
      "build buildx": { valued: "-t" },
      "logs rm rmi": { switches: "-f -v" },
      "down compose": { switches: "-v" },
    },
    forms: [
      {
        on: `${COMPOSE}down`,
        with: "-v --rmi",
        is: "destroys",
        says: ["Remove the containers and their data volumes", "コンテナと、そのデータボリュームを削除"],
      },
      {
        on: "volume (?:rm|remove|prune)|system (?:prune|reset)|(?:container|network) prune|(?:stack|service|secret|machine) rm",
        is: "destroys",
      },
      { on: "image prune", with: "-a --all", is: "destroys" },
      { on: `${OF_A_CONTAINER}(?:rm|rmi|kill|stop)`, where: /[$`]|…/, is: "destroys" },
      { on: `${OF_A_CONTAINER}(?:rm|rmi)|image rm`, with: "-f --force -v", is: "destroys" },
      {
        on: `${COMPOSE}(?:image )?push`,
        is: "publishes",
        says: ["Push the image {1}", "イメージ {1} を公開"],
      },
      { on: "(?:buildx )?build", with: "--push", is: "publishes" },
      { on: "login", is: "secrets" },
      { on: `${OF_A_CONTAINER}(?:run|exec)`, is: "runs", look: lookAtContainer },
      { on: "(?:buildx |compose |image )?build", where: /:\/\/|^git@/, is: "downloadsCode" },
      {
        on: "(?:buildx |compose |image )?build",
        without: "-o --output --secret --ssh --allow",
        is: "checks",
      },
      { on: "(?:\\w+ )?inspect|compose config|config", is: "exposes" },
      {
        on: `${OF_A_CONTAINER}(?:ps|logs|top|stats|port|images)|(?:\\w+ )?ls|version|info|history|system df`,
        is: "queries",
      },
      { on: `${COMPOSE}pull`, is: "fetches" },
      {
        on: `${OF_A_CONTAINER}(?:up|down|start|stop|restart|kill|rm|rmi|tag|cp)|(?:image|builder) (?:prune|rm)`,
        is: "changes",
      },
    ],
    examples: {
      low: ["docker ps -a", "docker compose logs -f web", "docker build -t web ."],
      medium: [
        "docker compose up -d",
        "docker compose down",
        "docker run --rm web node --version",
        "docker compose exec web pytest -v",
      ],
      high: [
        "docker compose down -v",
        "docker-compose down --volumes",
        "docker system prune -af",
        "docker volume rm pgdata",
        "docker rm -f $(docker ps -aq)",
        "docker push acme/web",
        "docker run --privileged alpine",
        "docker run -v /:/host alpine sh",
        "docker exec db psql -c 'DROP DATABASE app'",
        "docker compose exec -T web rm -rf /app/uploads",
        "docker compose -f compose.prod.yml up -d",
      ],
    },
  },
  {
    names: "kubectl oc",
    selects: "--context --cluster --server --kubeconfig",
    valued: "-n -f -k -o -l -c --image --replicas --timeout --tail --since --for --type --as --user --token",
    text: "-p --patch --sort-by --field-selector",
    same: "-n=--namespace -f=--filename -o=--output -l=--selector -A=--all-namespaces -c=--container",
    runs: "--kubeconfig",
    subcommands: { logs: { switches: "-f -p" } },
    forms: [
      { on: "get", where: /(?:^|[ ,])secrets?(?:[ ,/]|$)/, with: "-o --template", is: "secrets" },
      { on: "config view", with: "--raw --flatten", is: "secrets" },
      { on: "create token", is: "secrets" },
      { on: "create (?:cluster)?rolebinding|auth reconcile|certificate approve", is: "widens" },
      { on: "delete", is: "destroys", look: lookAtDelete },
      { on: "drain|cordon|taint", is: "disrupts" },
      { on: "apply|replace", with: "--prune --force", is: "destroys" },
      {
        on: "scale",
        is: "changes",
        look: (command) => (valuesOf(command, "--replicas").includes("0") ? { is: "disrupts" } : {}),
      },
      { on: "exec|run|debug", is: "runs", look: lookAtPod },
      { on: "apply", is: "changes", says: ["Apply {-f}", "{-f} を適用"] },
      {
        on: "rollout (?:status|history)|get|describe|logs|top|diff|explain|events|wait|version|cluster-info|api-resources|kustomize|auth can-i|config (?:current-context|get-contexts)",
        without: "--raw",
        is: "queries",
      },
      {
        on: "rollout \\w+|set \\w+|create \\w+|config \\S+|patch|edit|label|annotate|replace|expose|port-forward|cp|uncordon",
        is: "changes",
      },
    ],
    examples: {
      low: ["kubectl --context staging get pods -n web", "kubectl logs -f deploy/web", "kubectl get secrets"],
      medium: [
        "kubectl apply -f k8s/",
        "kubectl --context prod get pods",
        "kubectl delete pod web-1",
        "kubectl exec web -- ls /app",
      ],
      high: [
        "kubectl delete namespace web",
        "kubectl delete pods --all",
        "kubectl -n production rollout restart deploy/web",
        "kubectl get secret db -o yaml",
        "kubectl drain node-1",
        "kubectl scale deploy/web --replicas=0",
        "kubectl exec db -- psql -c 'TRUNCATE users'",
        "kubectl --unheard-of get delete ns web",
      ],
    },
  },
  {
    names: "helm helmfile argocd flux kustomize kind minikube",
    selects: "--kube-context",
    valued: "-n --namespace -f --values --set --version",
    runs: "--post-renderer --enable-exec --enable-alpha-plugins",
    forms: [
      { on: "uninstall|del|un", is: "destroys" },
      { on: "upgrade", with: "--force --reset-values", is: "destroys" },
      { on: "rollback", is: "disrupts" },
      { on: "push", is: "publishes" },
      { on: "get (?:values|manifest|all)", is: "exposes" },
      { on: "lint|template|build", is: "checks" },
      { on: "list|ls|status|history|diff|show|search|app (?:get|list|diff)", is: "queries" },
      { on: "install|upgrade|sync|apply|app sync|reconcile", is: "changes" },
      { on: "repo \\w+|dep(?:endency)? \\w+", is: "installs" },
    ],
    examples: {
      low: ["helm lint chart", "helm list"],
      medium: ["helm upgrade web chart"],
      high: ["helm uninstall web", "helm upgrade web chart -f values-prod.yaml", "argocd app delete web"],
    },
  },
];
