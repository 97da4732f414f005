// What only shows when commands are read together: a download that is run, a secret that is sent.
import { posix } from "node:path";
import { isSecretName } from "../masking/find.js";
import { EFFECTS, type Effect } from "../programs/effects.js";
import { codeIn, fileRunBy, runsItsInput } from "../shell/programs.js";
import { concernOf } from "./assess.js";
import type { Launch, Shell } from "./command.js";
import { isLocalHost } from "./hosts.js";
import type { Concern, Step } from "./model.js";
import { has } from "./options.js";
import { nounFor } from "./path-concerns.js";
import { bilingual, type Phrase, say, within } from "./phrase.js";

/** `isScript` is set if the words themselves are run as a script. */
export function followFlows(step: Step, launch: Launch, shell: Shell, isScript: boolean): void {
  const { words, upstream, inputs, redirections } = launch;
  const add = (effect: Effect, says?: Phrase): void => {
    const concern = concernOf(effect, step) as Concern;
    step.concerns.unshift({ ...concern, says: says ?? concern.says });
  };
  const runs = isScript ? words : [words[0], fileRunBy(words), ...codeIn(words)];
  const readsCode = !isScript && runsItsInput(words);
  const fed = readsCode
    ? [...inputs, ...redirections.flatMap(({ word, access }) => (access === "read" ? word : []))]
    : [];
  const run = [...runs, ...fed].filter((word) => word !== undefined);
  const sources = [...(readsCode ? upstream : []), ...run.flatMap((word) => word.sources ?? [])];
  const host =
    sources.flatMap(({ hosts }) => hosts).find((each) => !isLocalHost(each)) ??
    run.map(({ value }) => shell.downloads.get(posix.basename(value))).find(Boolean);
  if (host) {
    add(
      "downloadsCode",
      say(["Download a script from {0} and run it", "{0} からスクリプトをダウンロードして実行"], host),
    );
  } else if (sources.some(decodes)) add("hidesCode");
  if (readsCode) shell.doubt("code");
  if (isScript) return;

  const remote = step.hosts.find((each) => !isLocalHost(each));
  const written = step.paths.filter(({ access }) => access === "write");
  if (remote) for (const { given } of written) shell.downloads.set(posix.basename(given), remote);

  const secret = step.paths.find(({ access, sensitive }) => access === "read" && sensitive?.holdsSecrets);
  const noun = secret?.sensitive && nounFor(secret, secret.sensitive);
  const leaked = [...upstream, ...words.flatMap((word) => word.sources ?? [])].some(mayPrintSecrets);
  const destination = remote ?? written.find(({ given }) => given !== secret?.given)?.given;
  if (noun && destination)
    add("secrets", within(["Copy {} to {0}", "{} を {0} へコピー"], noun, destination));
  else if (remote && (leaked || expandsSecret(launch, true))) {
    add("secrets", say(["Send secrets to {0}", "秘密の値を {0} へ送信"], remote));
  } else if (step.effect === "prints" && expandsSecret(launch, false)) add("secrets");
  if (redirections.some(({ word }) => /^\/dev\/(?:tcp|udp)\//.test(word.value))) add("widens");

  const program = step.command?.program ?? "";
  const emptied = redirections.find(({ empties }) => empties);
  const printsNothing = /^(?::|true|)$/.test(program) || step.command?.words.join(" ") === "cat /dev/null";
  if (emptied && printsNothing) {
    step.says = say(["Empty {0}", "{0} を空にする"], emptied.word.value);
    const level = step.paths.every(({ zone }) => zone === "repo" || zone === "scratch") ? "medium" : "high";
    step.concerns.push({ level, why: bilingual(EFFECTS.destroys.why ?? ["", ""]) });
  }
  // The host resolved each path before this link was there.
  if (
    shell.steps.some((earlier) => earlier !== step && earlier.command?.program === "ln") &&
    step.paths.length > 0
  ) {
    shell.doubt("computed");
  }
}

function decodes({ command }: Step): boolean {
  return (
    command !== null &&
    /^(?:base64|base32|xxd|openssl)$/.test(command.program) &&
    has(command, "-d -D -r --decode")
  );
}

function mayPrintSecrets({ effect }: Step): boolean {
  return effect === "exposes" || effect === "secrets";
}

/** A header is where a token belongs, so one that is sent there is no leak. */
function expandsSecret({ words, inputs }: Launch, exceptInHeaders: boolean): boolean {
  return [...words, ...inputs].some(({ value, certainty }, index) => {
    if (certainty !== "computed") return false;
    if (exceptInHeaders && /^(?:-H|--header|-u|--user)$/.test(words[index - 1]?.value ?? "")) return false;
    return [...value.slice(0, 4096).matchAll(/\$(?:(\w+)|\{(\w+)\})/g)].some(([, bare, braced]) =>
      isSecretName(bare ?? braced ?? ""),
    );
  });
}
