// V8's flags for a bridge.
const setFlag = (flag: string): void => process.getBuiltinModule("node:v8").setFlagsFromString(flag);

/** Left alone, V8 holds on to 30 MiB more after any busy spell. It grows from the first import, so this comes before. */
export function keepHeapSmall(): void {
  setFlag("--semi-space-growth-factor=1");
  setFlag("--optimize-for-size");
}
