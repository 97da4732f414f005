import type { KeyObject } from "node:crypto";
import type { Role } from "../protocol/method.js";

/** The id of the token in `source.token`, which only this machine's own agents can read. */
export const LOCAL_SOURCE = "local";

/** A device has a key, and a chat has nothing with which to connect. Every other role has a token, of which only the hash is kept. */
export interface Credential {
  id: string;
  role: Role;
  /** Escaped. */
  name: string;
  publicKey: string | null;
  key: KeyObject | null;
  tokenHash: string | null;
  /** The device that paired or issued it; null for the bridge's host. */
  pairedBy: string | null;
  createdAt: string;
  /** For a source: whether it may link a Hermes gateway, and so be sent chat. */
  mayLink: boolean;
}

export type CredentialChange = "paired" | "renamed" | "revoked";

/** The credentials in force, as the folders other than `devices` may use them. */
export interface CredentialRegistry {
  get(id: string): Credential | undefined;
  /** Paired devices and issued tokens, oldest first. */
  list(): Credential[];
  /** Whoever can answer for the person: paired devices and chats. */
  devices(): Credential[];
  /** Its id begins with the service's name, which the log then holds whatever the chat is renamed to. */
  admitChat(service: string, name: string): Credential;
  /** Both throw `unauthenticated`. */
  proveToken(token: string): Credential;
  proveKey(id: string, text: string, signature: string): Credential;
  revoke(id: string): void;
  on(event: "changed", listener: (change: CredentialChange, credential: Credential) => void): () => void;
}
