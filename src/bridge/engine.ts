/** Sets V8's flags for a bridge. The heap grows from the first import, so call this before loading one. */
export function tuneEngine(): void {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  // Left alone, V8 holds on to 30 MiB more after any busy spell.
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--optimize-for-size");
  // Most of an ask's code runs once for each ask, so V8 would take thousands of asks to optimise it.
  const isNode20 = process.versions.node.startsWith("20.");
  setFlagsFromString(isNode20 ? "--interrupt-budget=4000" : "--invocation-count-for-turbofan=300");
}
