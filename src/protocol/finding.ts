export interface Finding {
  /** A stable name for what was checked, such as `plugin-linked`. */
  check: string;
  /** `error` means that asks cannot arrive, and makes `doctor` exit 1. */
  level: "ok" | "warning" | "error";
  message: string;
  /** What to do about it. Every finding that is not `ok` has one. */
  fix?: string;
}

export function ok(check: string, message: string): Finding {
  return { check, level: "ok", message };
}

export function warning(check: string, message: string, fix: string): Finding {
  return { check, level: "warning", message, fix };
}

export function error(check: string, message: string, fix: string): Finding {
  return { check, level: "error", message, fix };
}
