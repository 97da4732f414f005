import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { mentions } from "./hermes.js";

/** Later releases have none. */
export const hasScanner = () => mentions("tools/approval.py", "tirith");

/** Hermes downloads its scanner, so a script stands in for it. It flags any command that holds `scanwarn`. */
export function standInScanner(stack) {
  const path = join(stack.gateway.home, "scanner");
  const finding = {
    rule_id: "stand_in",
    severity: "HIGH",
    title: "Stand-in finding",
    description: "Flagged.",
  };
  const flag = `echo '${JSON.stringify({ findings: [finding] })}'; exit 2`;
  writeFileSync(path, `#!/bin/sh\ncase "$*" in *scanwarn*) ${flag};; esac\n`, { mode: 0o755 });
  stack.configure(["security", "tirith_enabled"], true);
  stack.configure(["security", "tirith_path"], path);
}
