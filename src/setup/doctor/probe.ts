// Runs an installed hook as its agent would: the very command line, in a shell, with an event on its input.
import { execFile } from "node:child_process";
import { PROBE_EVENT, PROBE_MS } from "../../agents/hook.js";
import type { ProbeReply } from "../../agents/probe.js";
import type { AgentProfile, InstalledHook } from "../../agents/profile.js";
import { installedBuild } from "../../home/paths.js";
import { messageOf } from "../../protocol/errors.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";

export function probeHook(profile: AgentProfile, { handler }: InstalledHook): Promise<Finding> {
  const reply = run(String(handler.command)).then(({ stdout, stderr }) => {
    const { build } = replyIn(stdout);
    if (!build) throw new Error(stderr.trim() || "It gave no answer.");
    return { build };
  });
  return judgeProbe(profile, reply);
}

export async function judgeProbe(
  { id, title, install }: AgentProfile,
  reply: Promise<ProbeReply>,
): Promise<Finding> {
  const [check, what] = [`${id}-${install.by}-runs`, `The ${install.by} of ${title}`];
  try {
    if ((await reply).build === installedBuild()) return ok(check, `${what} runs, and reaches the bridge.`);
    return warning(
      check,
      `${what} runs another copy of Shōnin than this command.`,
      `Run \`shonin connect ${id}\`.`,
    );
  } catch (cause) {
    return error(
      check,
      `${what} does not work. ${messageOf(cause).replace(/^shonin: (no decision: )?/, "")}`,
      `Mend that. If Node or Shōnin has moved, run \`shonin connect ${id}\`.`,
    );
  }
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
