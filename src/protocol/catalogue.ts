import type { z } from "zod";
import { addressMethods } from "./address.js";
import { askEvents, askMethods } from "./asks.js";
import { conversationEvents, conversationMethods } from "./conversations.js";
import { deviceEvents, deviceMethods } from "./devices.js";
import { grantEvents, grantMethods } from "./grants.js";
import { inviteMethods } from "./invites.js";
import { logMethods } from "./log.js";
import { passkeyEvents, passkeyMethods } from "./passkeys.js";
import { pushEvents, pushMethods } from "./push.js";
import { reachEvents, reachMethods } from "./reach.js";
import { ruleEvents, ruleMethods } from "./rules.js";
import { sessionEvents, sessionMethods } from "./sessions.js";
import { sourceSessionEvents, sourceSessionMethods } from "./source-sessions.js";
import { sourceEvents, sourceMethods } from "./sources.js";
import { supervisorEvents, supervisorMethods } from "./supervisor.js";

export const methods = {
  ...askMethods,
  ...logMethods,
  ...deviceMethods,
  ...inviteMethods,
  ...grantMethods,
  ...ruleMethods,
  ...conversationMethods,
  ...sessionMethods,
  ...sourceMethods,
  ...sourceSessionMethods,
  ...supervisorMethods,
  ...pushMethods,
  ...passkeyMethods,
  ...reachMethods,
  ...addressMethods,
};

export const events = {
  ...askEvents,
  ...deviceEvents,
  ...grantEvents,
  ...ruleEvents,
  ...conversationEvents,
  ...sessionEvents,
  ...sourceEvents,
  ...sourceSessionEvents,
  ...supervisorEvents,
  ...pushEvents,
  ...passkeyEvents,
  ...reachEvents,
};

export type MethodName = keyof typeof methods;
export type Params<M extends MethodName> = z.input<(typeof methods)[M]["params"]>;
export type ParsedParams<M extends MethodName> = z.output<(typeof methods)[M]["params"]>;
export type Result<M extends MethodName> = z.output<(typeof methods)[M]["result"]>;

export type EventName = keyof typeof events;
export type EventData<E extends EventName> = z.output<(typeof events)[E]>;
