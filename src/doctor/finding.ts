export interface Finding {
  /** A stable name for what was checked, such as `plugin-linked`. */
  check: string;
  /** `error` means that asks cannot arrive, and makes `doctor` exit 1. */
  level: "ok" | "warning" | "error";
  message: string;
  /** What to do about it. Every finding that is not `ok` has one. */
  fix?: string;
}
