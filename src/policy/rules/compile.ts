// Checks a rule's terms, and makes them ready to be compared with calls.
import { posix } from "node:path";
import { factsOf } from "../../consent/facts/facts.js";
import { domainOf, hostOf } from "../../consent/facts/hosts.js";
import type { Step } from "../../consent/facts/model.js";
import { escapeLine } from "../../consent/index.js";
import { candidatesIn } from "../../consent/masking/choose.js";
import { ShoninError } from "../../protocol/errors.js";
import type { RuleTerms } from "../../protocol/rule-terms.js";
import { type Glob, parseGlob } from "./glob.js";

export interface Compiled {
  id: string;
  terms: RuleTerms;
  /** The rule's command, read as a call's would be. */
  step?: Step;
  path?: Glob & { from: "root" | "home" | "base"; isName: boolean };
  domain?: string;
  folder?: string;
}

const TEXTS = ["command", "path", "domain", "tool", "folder", "agent", "reason"] as const;
const ONLY_FOR_ALLOW = ["starter", "onlyLow", "onlyPlain", "outsideSandbox", "unattended"] as const;

const refusal = (message: string): ShoninError => new ShoninError("bad_request", message);

/** Throws a ShoninError that names the cause, if the rule cannot be understood. */
export function compile(id: string, terms: RuleTerms): Compiled {
  const { action, starter, command, path, domain, tool, folder, agent } = terms;
  for (const name of TEXTS) checkText(name, terms[name]);
  const misplaced = action !== "allow" && ONLY_FOR_ALLOW.find((name) => terms[name]);
  if (misplaced) throw refusal(`Only an allow rule can have ${misplaced}.`);
  const hasSubject = Boolean(command ?? path ?? domain ?? tool);
  if (starter && hasSubject) throw refusal("The starter set takes no command, path, domain or tool.");
  if (!starter && !hasSubject && (action === "allow" || !(folder ?? agent))) {
    throw refusal("A rule needs a command, a path, a domain or a tool.");
  }
  if (folder && !folder.startsWith("/")) throw refusal("A rule's folder must be an absolute path.");
  if (tool && /[\s()]/.test(tool))
    throw refusal("Give only the tool's name. A command goes in its own term.");
  return {
    id,
    terms,
    step: command === undefined ? undefined : stepOf(command),
    path: path === undefined ? undefined : globOf(path),
    domain: domain === undefined ? undefined : hostPattern(domain),
    folder: folder && posix.resolve(folder),
  };
}

/** A rule's text is shown, stored and logged just as it was signed. */
function checkText(name: string, text: string | undefined): void {
  if (text === undefined) return;
  if (escapeLine(text) !== text || text !== text.trim()) {
    throw refusal(
      `The rule's ${name} holds a line break, or a hidden or misleading character: ${escapeLine(text)}`,
    );
  }
  if (candidatesIn([{ text }]).size > 0) {
    throw refusal(`The rule's ${name} seems to hold a secret, which would be stored. Leave that part out.`);
  }
}

function stepOf(typed: string): Step {
  // Other tools end a prefix with a star, and here every rule is a prefix.
  const command = typed.replace(/ \*$/, "");
  const { steps, gap } = factsOf({ tool: "sh", arguments: { command } });
  const [step] = steps;
  if (gap === "unparsed")
    throw refusal("The rule's command is not valid shell syntax. Check its quotes and brackets.");
  if (!step?.command?.program || steps.length > 1) {
    throw refusal(
      "A rule takes one command, with no pipe, && or substitution. Make a rule for each command.",
    );
  }
  if (/[$`<>]/.test(command.replace(/'[^']*'/g, ""))) {
    throw refusal(
      "A rule's command cannot hold a variable or a redirection. For a file that is written, make a rule for its path.",
    );
  }
  if (step.command.program.includes("*"))
    throw refusal("A rule's command must start with a program's whole name.");
  return step;
}

function globOf(glob: string): Compiled["path"] {
  if (glob.startsWith("!"))
    throw refusal("A rule's path cannot start with !. To leave a path out, make an ask or deny rule for it.");
  if (glob.split("/").includes(".."))
    throw refusal("A rule's path cannot hold `..`. Give the whole path instead.");
  const from = glob.startsWith("/") ? "root" : /^~(?:\/|$)/.test(glob) ? "home" : "base";
  const pattern = glob.replace(/^(?:~|\.)?(?:\/+|$)|\/+$/g, "") || "**";
  // As in .gitignore, a bare name fits at any depth, and a folder takes in all that is beneath it.
  const isName = from === "base" && !/^\.\/|\/./.test(glob);
  const isLeaf = !isName && pattern.endsWith("*");
  const parsed = parseGlob(isName ? `**/${pattern}` : pattern, !isLeaf);
  const fits = (relative: string): boolean => (relative === "" ? pattern === "**" : parsed.fits(relative));
  return { ...parsed, from, isName, fits };
}

function hostPattern(typed: string): string {
  const host = (hostOf(typed) ?? typed).toLowerCase();
  if (
    !/^(?:(?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?|\[[\da-f:]+\])(?::\d+)?$/.test(host) ||
    /:\/\/[^/]*\/./.test(typed)
  ) {
    throw refusal("A rule's domain is a host, such as example.com or *.example.com, with no path.");
  }
  return /:\d+$/.test(host) ? host : domainOf(host);
}
