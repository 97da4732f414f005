import type { Call } from "../protocol/call.js";

/** An `essenceOf` for an agent whose model words a command's description anew each time. */
export function withoutDescription(shellTool: string): (call: Call) => Call {
  return (call) => {
    const { description: _, ...rest } = call.arguments;
    return call.tool === shellTool ? { ...call, arguments: rest } : call;
  };
}
