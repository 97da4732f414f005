import type { MethodTable } from "./method.js";

export const pushMethods = {} as const satisfies MethodTable;

export const pushEvents = {};
