// Where Bash runs text later, though it was quoted: it evaluates the subscript of a name such as `a[$(command)]`.
import type { Argument } from "./words.js";

/** The flags with which a builtin takes a variable's name, or text to run. */
const EVALUATING_FLAGS = new Map([
  ["printf", /^-v/],
  ["wait", /^-\w*p/],
  ["test", /^-v$/],
  ["[", /^-v$/],
  ["jobs", /^-\w*x/],
  ["fc", /^-\w*[se]/],
  ["compgen", /^-\w*[WCF]/],
]);
/** One that Bash takes for arithmetic, or a value that it would expand again, as an array, a function or PS4. */
const EVALUATED_VARIABLE = /^(?:S?RANDOM|OPTIND|HISTCMD)\+?=|^[^=]*=\(|[$`]/;
/** How a word may start that turns out to be a flag. `$!` is always a number. */
const OPEN_START = /^(?!\$!$)[-$`*?[{]/;

/** Whether a command's words, or the variables that it sets, may run more than they show. */
export function mayBeEvaluated([name, ...given]: Argument[], variables: Argument[]): boolean {
  if (variables.some(({ value }) => EVALUATED_VARIABLE.test(value))) return true;
  const flag = EVALUATING_FLAGS.get(name?.value ?? "");
  if (!flag) return false;
  return (name?.value === "printf" ? given.slice(0, 1) : given).some(
    ({ value, certainty, isPattern }) =>
      flag.test(value) || ((certainty === "computed" || isPattern) && OPEN_START.test(value)),
  );
}
