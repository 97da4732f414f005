export const PROTOCOL_VERSION = 1;
export const DEFAULT_PORT = 7437;

const MiB = 1024 * 1024;

export const limits = {
  /** One message from a source: a call, with the files that it changes before and after. */
  sourceFrameBytes: 16 * MiB,
  /** One message from a device, or from a peer that has not yet proved who it is. */
  deviceFrameBytes: MiB,
  /** Depth of arrays and objects in one message. */
  nesting: 200,
  /** Values of any kind in one message. */
  values: 500_000,
  /** A call whose arguments are larger, in UTF-8, is not shown in full and can only be denied. */
  callBytes: 2 * MiB,
  /** A denial's reason, an answer or a chat turn, in characters. */
  textLength: 100_000,
  openAsksPerSource: 5000,
  /** The text of all of one source's open asks together, in characters. */
  openTextPerSource: 64 * MiB,
  /** Hermes homes that link with one token. */
  gatewaysPerCredential: 64,
  connections: 1024,
  /** Connections that have not yet proved who they are. The oldest makes way for a new one. */
  unprovenConnections: 128,
  /** What may queue for a device that has stopped reading, before it is dropped. */
  deviceBacklogBytes: 32 * MiB,
} as const;

/** The states in which an ask can close. An `unknown` one stays open while its source may still speak. */
export const OUTCOMES = [
  "unknown",
  "allowed",
  "denied",
  "answered",
  "expired",
  "cancelled",
  "handed_back",
  "blocked",
] as const;

/** Under the idle timeouts of the usual proxies. */
export const KEEPALIVE_MS = 25_000;
