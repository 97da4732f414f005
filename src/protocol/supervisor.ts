import type { MethodTable } from "./method.js";

export const supervisorMethods = {} as const satisfies MethodTable;

export const supervisorEvents = {};
