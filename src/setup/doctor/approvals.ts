import type { Gateway } from "../../client/index.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";

/** Less than this, and an ask expires before a notification is noticed and a phone unlocked. */
const ENOUGH_SECONDS = 120;

export function checkApprovals(
  { mode, timeoutSeconds }: NonNullable<Gateway["approvals"]>,
  setup = "shonin setup",
  isDefault = false,
): Finding[] {
  const raise = `Run \`${setup} --no-keep-timeout\` on the gateway's host, which makes it 600 s.`;
  const waits = isDefault
    ? `approvals.timeout is not set, so an ask may wait only ${timeoutSeconds} s`
    : `An ask waits ${timeoutSeconds} s`;
  return [
    mode.trim().toLowerCase() === "off"
      ? error(
          "approvals-on",
          "Approvals are off, so Hermes asks nothing.",
          "Run `hermes config set approvals.mode smart`.",
        )
      : ok("approvals-on", `Approvals are on, in ${mode} mode.`),
    timeoutSeconds >= ENOUGH_SECONDS
      ? ok("approvals-timeout", `${waits}.`)
      : (timeoutSeconds <= 0 ? error : warning)(
          "approvals-timeout",
          `${waits}, too short to reach a phone.`,
          raise,
        ),
  ];
}
