/** The calls that sources make, with what a person would say of each. They are few, so that equal ones often wait together. */
export const CALLS = [
  { command: "npm test", parts: ["npm test"] },
  { command: "npm test && make lint", parts: ["npm test", "make lint"] },
  { command: "npm test $FLAGS", parts: ["npm test"], isUnclear: true },
  { command: "git push --force origin main", parts: ["git push"], isGrave: true },
];

export type KnownCall = (typeof CALLS)[number];

export interface Chance {
  /** At least 0, and less than 1. */
  random(): number;
  pick<T>(items: T[]): T;
}

export function callOf({ shown }: { shown: string }): KnownCall {
  return CALLS.find(({ command }) => shown.includes(`command: ${command}\n`)) as KnownCall;
}
