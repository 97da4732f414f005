// Gives a step its concerns: those of its effect, its paths, its variables and the place where it acts.
import { posix } from "node:path";
import type { Place } from "../../protocol/call.js";
import { commandLineOf } from "../kinds.js";
import { EFFECTS, type Effect, namesProduction } from "../programs/effects.js";
import type { Concern, Step } from "./model.js";
import { concernAbout } from "./path-concerns.js";
import { bilingual, type Phrase, say, type Wording, within } from "./phrase.js";

/** These change how a program reports or which account it reads, and never which code it runs. */
const HARMLESS_VARIABLE =
  /^(?:(?:CI|TZ|LANG|LC_\w+|TERM|COLUMNS|NO_COLOR|FORCE_COLOR|DEBUG|VERBOSE|LOG_LEVEL|PORT|SEED|HEADLESS|COVERAGE|(?:NODE|RAILS|RACK|MIX|APP|FLASK)_ENV|RUST_(?:LOG|BACKTRACE)|CGO_ENABLED|GOOS|GOARCH|PYTHON(?:UNBUFFERED|DONTWRITEBYTECODE|HASHSEED)|AWS_(?:PROFILE|(?:DEFAULT_)?REGION)|TF_LOG|DOCKER_BUILDKIT|CUDA_VISIBLE_DEVICES|OMP_NUM_THREADS)=[\w.,:*=/+-]*|(?:GIT_)?EDITOR=true|(?:GIT_|GH_|AWS_)?PAGER=(?:cat)?)$/;
/** These put other code into the programs that inherit them. */
const STEERING_VARIABLE =
  /^(?:PATH|IFS|ENV|BASH_ENV|SHELLOPTS|HOME|CDPATH|PS4|PROMPT_COMMAND|LD_\w+|DYLD_\w+|NODE_OPTIONS|NODE_PATH|PERL5\w+|RUBYOPT|PYTHON(?:STARTUP|HOME)|JAVA_TOOL_OPTIONS|GIT_\w+|\w*(?:EDITOR|PAGER|ASKPASS|WRAPPER|PROXY))\+?=/i;
const SKIPS_HOOKS = /^(?:HUSKY=0|LEFTHOOK=0|SKIP=.+|NODE_TLS_REJECT_UNAUTHORIZED=0|GIT_SSL_NO_VERIFY=.+)$/;

const SETS_VARIABLE: Wording = [
  "It sets a variable that can change what the command does.",
  "コマンドの動作を変えられる変数を設定します。",
];

/** What a headline calls the value of a flag or a variable that says where a command acts. */
const PLACES: [RegExp, Wording][] = [
  [/context$/i, ["{} in context {0}", "{}（コンテキスト {0}）"]],
  [/profile$/i, ["{}, as profile {0}", "{}（プロファイル {0}）"]],
  [
    /(?:project|subscription|app|stack|workspace|host|env|environment|stage)$/i,
    ["{} on {0}", "{}（対象 {0}）"],
  ],
];

export function isHarmless(variable: string): boolean {
  return HARMLESS_VARIABLE.test(variable);
}

export function steers(variable: string): boolean {
  return STEERING_VARIABLE.test(variable) && !isHarmless(variable);
}

/** The command as it would be typed, with the wrappers that matter. */
export function commandText({ command, wrappers }: Step): string {
  const shown = wrappers.filter(
    ({ command, isTransparent }) => !isTransparent || /^[nb]\w+x$/.test(command.program),
  );
  return commandLineOf([...shown.flatMap(({ command }) => command.words), ...(command?.words ?? [])]) ?? "";
}

export function concernOf(effect: Effect, step: Step): Concern | undefined {
  const { level, why, gist } = EFFECTS[effect];
  if (level === "low" || !why) return undefined;
  const own = effect === step.effect ? step.says : null;
  return { level, why: bilingual(why), says: own ?? (gist && labelled(gist, step)) };
}

/** `mentions` are the words in which the step could name production. */
export function assess(
  step: Step,
  selected: [name: string, value: string][],
  mentions: string[],
  place: Place | undefined,
): void {
  const settings = step.variables.map((variable) => variable.split(/=(.*)/s, 2) as [string, string]);
  const { remote, level } = EFFECTS[step.effect];
  for (const [name, value] of remote && step.says ? [...selected, ...settings] : []) {
    const frame = PLACES.find(([names]) => names.test(name))?.[1];
    if (frame && step.says) step.says = within(frame, step.says, value);
  }
  const concerns = [concernOf(step.effect, step)];
  if (isOnProduction(step, mentions, place)) {
    const concern = concernOf("production", step) as Concern;
    const says = step.says?.values.some(namesProduction) ? step.says : concern.says;
    concerns.push(level === "low" && remote ? { level: "medium", why: concern.why } : { ...concern, says });
  }
  concerns.push(...concernsOfPaths(step, place));
  if (step.variables.some((variable) => SKIPS_HOOKS.test(variable))) concerns.push(concernOf("widens", step));
  if (!step.variables.every(isHarmless)) concerns.push({ level: "medium", why: bilingual(SETS_VARIABLE) });
  step.concerns.push(...concerns.filter((concern) => concern !== undefined));
}

function isOnProduction(step: Step, mentions: string[], place: Place | undefined): boolean {
  // A build for production runs here, and so does a test. Only what they are pointed at can be production.
  const variables = step.variables.filter((variable) => !variable.startsWith("NODE_ENV="));
  if (step.effect === "checks") {
    return variables.some(
      (variable) => /^\w*(?:URL|URI|DSN|HOST)=/.test(variable) && namesProduction(hostPart(variable)),
    );
  }
  if (!EFFECTS[step.effect].remote) return false;
  const root = place?.repo ?? place?.folder;
  const folders = step.folders.map(({ spellings: [path] }) =>
    root && path ? posix.relative(root, path) : "",
  );
  const flags = step.command?.typed.filter((flag) => /^--(?:prod|production|live)$/.test(flag)) ?? [];
  const words = [step.command?.program ?? "", ...mentions, ...variables, ...folders].map((word) =>
    hostPart(root ? word.replace(root, "") : word),
  );
  return flags.length > 0 || words.some(namesProduction);
}

/** Without a password, which could be long enough to push the host out of what is searched. */
function hostPart(word: string): string {
  return word.replace(/:\/\/[^@/]*@/, "://");
}

function labelled([en, ja]: Wording, step: Step): Phrase {
  const subject = step.command ? say(["{0}", "{0}"], commandText(step)) : step.says;
  return subject ? within([`${en}: {}`, `${ja}：{}`], subject) : say([en, ja]);
}

/** Only the first path for each reason, since a card gives a reason once and a command can have thousands of paths. */
function concernsOfPaths({ paths }: Step, place: Place | undefined): Concern[] {
  const firsts = new Map<string, Concern>();
  for (const concern of paths.flatMap((use) => concernAbout(use, place) ?? [])) {
    const reason = `${concern.level} ${concern.says !== undefined} ${concern.why.en}`;
    if (!firsts.has(reason)) firsts.set(reason, { ...concern, isOfPath: true });
  }
  return [...firsts.values()];
}
