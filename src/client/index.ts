// The SDK, for Node and browsers. It imports only types from the zod messages, so it stays small.
export type {
  Ask,
  AskState,
  CallResult,
  Cause,
  Caution,
  Choice,
  Decider,
  NarrowGrant,
} from "../protocol/ask.js";
export type { Call, DenyOnlyCause, FileChange, Place, Question } from "../protocol/call.js";
export type { Bilingual, Card, Risk, Warning } from "../protocol/card.js";
export type { EventData, EventName, MethodName, Params, Result } from "../protocol/catalogue.js";
export { limits, OUTCOMES, PROTOCOL_VERSION } from "../protocol/constants.js";
export type { Activity, Gateway, Run, Status } from "../protocol/conversations.js";
export type { SignedDecision } from "../protocol/decision.js";
export type { Device, PairingOffer } from "../protocol/devices.js";
export { type ErrorBody, type ErrorCode, ShoninError } from "../protocol/errors.js";
export type { Grant } from "../protocol/grants.js";
export type { ChainLink, LogFilter } from "../protocol/log.js";
export { picksIn, picksText, SEVERAL_NOTICE } from "../protocol/picks.js";
export type { AskNotice, Notice, QuietHours, TurnNotice } from "../protocol/push.js";
export type { ChatService, ChatStatus } from "../protocol/reach.js";
export type { RuleTerms, SuggestedRule } from "../protocol/rule-terms.js";
export type { Rule, RuleChange, RulePreview } from "../protocol/rules.js";
export type { Ability, Session } from "../protocol/sessions.js";
export { ESCAPE_OR_MARK } from "../protocol/shown-format.js";
export { normaliseCode } from "../protocol/signed-text.js";
export { Caller, type Decision, type Named } from "./caller.js";
export { type ClientOptions, type ConnectionState, ShoninClient } from "./client.js";
export { HttpClient, pair } from "./http.js";
export {
  type DeviceIdentity,
  type DeviceKey,
  deviceKeyOf,
  generateKeyPair,
  type Identity,
} from "./identity.js";
export { proseView, readShown, type ShownField, type Span, spansOf, strictView } from "./shown.js";
export * from "./source.js";
