// A project's own scripts and targets are known only by their names.
import type { Command } from "../facts/model.js";
import { graveEffectOf, spelledOut } from "./effects.js";
import type { Details } from "./entry.js";

const CHECK =
  /(?:^|[^a-z])(?:tests?|spec|lint|eslint|typecheck|types|tsc|check|checks|build|compile|assemble|format|fmt|prettier|vet|verify|coverage|e2e|bench|ktlint|detekt|spotless|checkstyle|clean|package)(?![a-z])/;
const ACTS =
  /(?:^|[^a-z])(?:deploy|release|publish|push|upload|install|migrate|seed|db|database|data|reset|sync|apply|send|all|docker|volumes?|live|staging)(?![a-z])/;

function isCheck(name: string): boolean {
  const words = spelledOut(name).replace(
    /(?<=assemble|build|test|lint|compile) release|(?<=test|lint|check|build)\Wall/,
    "",
  );
  // `clean` in a longer name may be of anything.
  return CHECK.test(words) && !ACTS.test(words) && !/clean./.test(words) && !graveEffectOf([name]);
}

/** `names` are the tasks that it runs, among which may stand settings such as `ENV=test`. */
export function lookAtTasks({ operands }: Command, names: string[]): Details {
  const tasks = names.filter((name) => !name.includes("="));
  const signature = operands.slice(0, operands.lastIndexOf(names.at(-1) ?? "") + 1);
  if (tasks.length > 0 && tasks.length === names.length && tasks.every(isCheck))
    return { is: "checks", signature };
  const releases = tasks.some((name) => /^release(?:$|\W(?!notes|check))/.test(name));
  return {
    is: graveEffectOf(tasks) ?? (releases ? "publishes" : "runs"),
    signature: tasks.length > 0 ? signature : null,
  };
}
