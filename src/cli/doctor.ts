// The terminal's side of `doctor`.
import { escapeLine } from "../consent/index.js";
import type { Finding } from "../protocol/finding.js";
import { type DoctorOptions, examine } from "../setup/doctor/examine.js";
import { type JsonOption, note, paint, print } from "./output.js";

const MARKS = {
  ok: ["green", "ok     "],
  warning: ["yellow", "warning"],
  error: ["red", "error  "],
} as const;

export async function doctor(flags: DoctorOptions & JsonOption): Promise<void> {
  const findings = await examine(flags, note);
  const healthy = findings.every(({ level }) => level !== "error");
  print(flags, { ok: healthy, findings }, () =>
    [...findings.map(describeFinding), "", verdictOf(findings)].join("\n"),
  );
  if (!healthy) process.exitCode = 1;
}

function verdictOf(findings: Finding[]): string {
  if (findings.some(({ level }) => level === "error")) return "Some asks cannot arrive.";
  const hasNobody = findings.some(({ check, level }) => check === "devices" && level !== "ok");
  return hasNobody ? "Asks can arrive once a device is paired." : "Asks can arrive.";
}

export function describeFinding({ level, message, fix }: Finding): string {
  const [colour, mark] = MARKS[level];
  return `${paint(colour, mark)}  ${escapeLine(message)}${fix ? `\n         Fix: ${escapeLine(fix)}` : ""}`;
}
