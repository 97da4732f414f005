import type { MethodTable } from "./method.js";

export const sourceMethods = {} as const satisfies MethodTable;

export const sourceEvents = {};
