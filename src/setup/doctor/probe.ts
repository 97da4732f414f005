// Runs an installed hook as its agent would: the very command line, in a shell, with an event on its input.
import { execFile } from "node:child_process";
import { PROBE_EVENT } from "../../agents/hook.js";
import type { ProbeReply } from "../../agents/probe.js";
import type { AgentProfile, InstalledHook } from "../../agents/profile.js";
import { installedBuild } from "../../home/paths.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";

const PROBE_MS = 45_000;

export async function probeHook({ id, title }: AgentProfile, { handler }: InstalledHook): Promise<Finding> {
  const check = `${id}-hook-runs`;
  const again = `Run \`shonin connect ${id}\`.`;
  const { stdout, stderr } = await run(String(handler.command));
  const { build } = replyIn(stdout);
  if (build === installedBuild()) return ok(check, `The hook of ${title} runs, and reaches the bridge.`);
  if (build)
    return warning(check, `The hook of ${title} runs another copy of Shōnin than this command.`, again);
  const reason = stderr.trim().replace(/^shonin: (no decision: )?/, "") || "It gave no answer.";
  return error(
    check,
    `The hook of ${title} does not work. ${reason}`,
    `Mend that. If Node or Shōnin has moved, run \`shonin connect ${id}\`.`,
  );
}

function run(command: string): Promise<{ stdout: string; stderr: string }> {
  return new Promise((resolve) => {
    const hook = execFile("/bin/sh", ["-c", command], { timeout: PROBE_MS }, (_, stdout, stderr) =>
      resolve({ stdout, stderr }),
    );
    hook.stdin?.on("error", () => {}).end(JSON.stringify({ hook_event_name: PROBE_EVENT }));
  });
}

function replyIn(stdout: string): Partial<ProbeReply> {
  try {
    return JSON.parse(stdout) ?? {};
  } catch {
    return {};
  }
}
