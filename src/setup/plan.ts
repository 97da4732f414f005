// Every change is planned first, so that it can be shown, and so that one broken file stops them all.
import { isDeepStrictEqual } from "node:util";
import { isObject } from "../protocol/parse.js";

interface Change {
  path: string;
  /** What will differ, a line each. */
  summary: string[];
  apply(): void;
}

/** Empty when everything is already as wanted. */
export type Plan = Change[];

export function describePlan(plan: Plan): string {
  const paths = [...new Set(plan.map(({ path }) => path))];
  const linesFor = (path: string): string[] =>
    plan.flatMap((change) => (change.path === path ? change.summary : []));
  return paths.flatMap((path) => [path, ...merged(linesFor(path)).map((line) => `  ${line}`)]).join("\n");
}

/** A long value that several keys get, as one hook does for several events, is shown once. */
function merged(lines: string[]): string[] {
  const groups = new Map<string, { keys: string[]; line(keys: string): string }>();
  for (const line of lines) {
    const [, sign, key = "", value] = /^([+-]) (\S+): (.{80,})$/.exec(line) ?? [];
    const id = sign ? `${sign}${value}` : line;
    const group = groups.get(id) ?? { keys: [], line: (keys) => (sign ? `${sign} ${keys}: ${value}` : line) };
    group.keys.push(key);
    groups.set(id, group);
  }
  return [...groups.values()].map(({ keys, line }) => line(keys.join(", ")));
}

export function applyPlan(plan: Plan): void {
  for (const change of plan) change.apply();
}

/** A line for each value that differs. */
export function differences(old: unknown, next: unknown, at: string[] = []): string[] {
  if (isDeepStrictEqual(old, next)) return [];
  if ((isObject(old) || old == null) && (isObject(next) || next == null)) {
    const keys = Object.keys({ ...old, ...next });
    if (keys.length > 0) return keys.flatMap((key) => differences(old?.[key], next?.[key], [...at, key]));
  }
  const name = at.join(".");
  const show = (value: unknown) => (/_KEY$/.test(name) && value ? "(secret)" : JSON.stringify(value));
  if (Array.isArray(old) && Array.isArray(next)) {
    const only = (list: unknown[], other: unknown[]) =>
      list.filter((item) => !other.some((each) => isDeepStrictEqual(each, item)));
    const lines = [
      ...only(old, next).map((item) => `- ${name}: ${show(item)}`),
      ...only(next, old).map((item) => `+ ${name}: ${show(item)}`),
    ];
    if (lines.length > 0) return lines;
  }
  if (old == null) return [`+ ${name}: ${show(next)}`];
  return [next == null ? `- ${name}: ${show(old)}` : `~ ${name}: ${show(old)} → ${show(next)}`];
}
