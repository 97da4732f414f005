/** Every error code, with its HTTP status and its message when no more specific one is given. */
export const errorCatalogue = {
  bad_request: [400, "The request is not valid."],
  unsupported_protocol: [400, "This client speaks a protocol version that the bridge does not."],
  unauthenticated: [401, "This device or credential is not paired with the bridge, or has been revoked."],
  bad_signature: [401, "The signature does not match this device, this bridge and this message."],
  invalid_code: [401, "That pairing code is wrong, used or expired. Make a new one with `shonin pair`."],
  forbidden: [403, "This credential may not do that."],
  passkey_required: [403, "This decision needs a passkey."],
  command_refused: [403, "Chat text cannot approve anything here. Answer the ask itself."],
  not_found: [404, "There is no such thing."],
  not_offered: [409, "That choice is not offered for this ask."],
  undecidable: [409, "This call is not shown in full, so it can only be denied."],
  stale_decision: [409, "The decision was made about something other than what would run."],
  already_decided: [409, "This ask has already been answered."],
  expired: [409, "Expired, not run."],
  cancelled: [409, "This ask was cancelled. The decision was not applied."],
  not_oldest: [409, "Without the plugin, Hermes answers only a run's oldest ask. Answer that one first."],
  ask_waiting: [409, "An ask is waiting in this conversation. Answer it or stop the turn, then send again."],
  not_possible: [409, "This session cannot do that."],
  moved_on: [409, "The conversation has moved on since this call."],
  too_large: [413, "The message is larger than the bridge accepts."],
  rate_limited: [429, "Too many attempts."],
  limit_reached: [429, "A limit of the bridge has been reached."],
  internal: [500, "The bridge failed. Its log says why."],
  gateway_error: [502, "Hermes refused the request."],
  no_gateway: [503, "No Hermes gateway is linked. Run `shonin doctor` to see why."],
  source_offline: [503, "The agent that asked is not connected. Nothing was delivered."],
  storage_failed: [507, "The bridge cannot write its database. Nothing was allowed."],
  outcome_unknown: [504, "The outcome is unknown: the action may have run. Read the ask again."],
  // Raised on the caller's own side.
  bridge_unreachable: [503, "The bridge is not answering. Run `shonin doctor` to learn why."],
  not_logged_in: [401, "This terminal is not paired. Run `shonin pair`, then `shonin login CODE`."],
  usage: [400, "Wrong usage."],
  confirmation_needed: [400, "This needs confirmation. Run it in a terminal, or add --yes."],
  failed: [500, "The command failed."],
} as const satisfies Record<string, readonly [status: number, message: string]>;

export type ErrorCode = keyof typeof errorCatalogue;

export interface ErrorDetails {
  /** With `rate_limited`: how long to wait. */
  retryAfterSeconds?: number;
  /** With a refused decision: the ask as it stands, so that a loser learns the winner. */
  ask?: import("./ask.js").Ask;
}

export interface ErrorBody extends ErrorDetails {
  code: ErrorCode;
  message: string;
}

export class ShoninError extends Error {
  override readonly name = "ShoninError";

  constructor(
    readonly code: ErrorCode,
    message: string = errorCatalogue[code][1],
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }

  static fromBody({ code, message, ...details }: ErrorBody): ShoninError {
    return new ShoninError(code, message, details);
  }

  /** 500 for a code that a later release has added. */
  get status(): number {
    return errorCatalogue[this.code]?.[0] ?? 500;
  }

  toBody(): ErrorBody {
    return { code: this.code, message: this.message, ...this.details };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
