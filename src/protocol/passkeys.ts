import type { MethodTable } from "./method.js";

export const passkeyMethods = {} as const satisfies MethodTable;

export const passkeyEvents = {};
