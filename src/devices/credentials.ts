import { createHash, randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { escapeLine } from "../consent/index.js";
import { readIfPresent, writeAtomically } from "../home/files.js";
import { homeFiles } from "../home/paths.js";
import { Emitter } from "../protocol/emitter.js";
import { ShoninError } from "../protocol/errors.js";
import type { Role } from "../protocol/method.js";
import { importPublicKey, isSignedBy } from "../protocol/signatures.js";
import {
  type Credential,
  type CredentialChange,
  type CredentialRegistry,
  LOCAL_SOURCE,
} from "../server/credential.js";
import type { Database } from "../store/database.js";
import { presentName } from "./names.js";

type Stored = Omit<Credential, "key">;

/** The credentials in force. */
export class Credentials
  extends Emitter<{ changed: [CredentialChange, Credential] }>
  implements CredentialRegistry
{
  private readonly issued = new Map<string, Credential>();
  /** The host's own two. They live in its files, and are replaced by deleting those and restarting. */
  private readonly local: Credential[];

  constructor(
    private readonly db: Database,
    home: string,
    report: (error: unknown) => void,
  ) {
    super(report);
    const rows = db.all<Stored>(
      `SELECT id, role, name, public_key AS publicKey, token_hash AS tokenHash, paired_by AS pairedBy,
              created_at AS createdAt, may_link AS mayLink
       FROM credentials WHERE revoked_at IS NULL ORDER BY rowid`,
    );
    for (const row of rows) this.issued.set(row.id, withKey(row));
    const { hostToken, sourceToken } = homeFiles(home);
    this.local = [
      localCredential("host", "host", hostToken),
      localCredential(LOCAL_SOURCE, "source", sourceToken),
    ];
  }

  /** Paired devices and issued tokens, oldest first. */
  list(): Credential[] {
    return [...this.issued.values()];
  }

  devices(): Credential[] {
    return this.list().filter(({ role }) => role === "device" || role === "chat");
  }

  get(id: string): Credential | undefined {
    return this.issued.get(id) ?? this.local.find((credential) => credential.id === id);
  }

  proveToken(token: string): Credential {
    const hash = hashToken(token);
    const credential = [...this.local, ...this.issued.values()].find(({ tokenHash }) => tokenHash === hash);
    if (!credential) throw new ShoninError("unauthenticated");
    return credential;
  }

  proveKey(id: string, text: string, signature: string): Credential {
    const credential = this.issued.get(id);
    if (!credential?.key || !isSignedBy(credential.key, text, signature))
      throw new ShoninError("unauthenticated");
    return credential;
  }

  /** `alongside` runs in the same commit. */
  pair(
    name: string,
    publicKey: string,
    pairedBy: string | null,
    alongside: (id: string) => void,
  ): Credential {
    return this.add(
      { role: "device", name, publicKey, tokenHash: null, pairedBy, mayLink: false },
      alongside,
    );
  }

  issue(
    { role, name, mayLink }: Pick<Stored, "role" | "name" | "mayLink">,
    by: string | null,
  ): { credential: Credential; token: string } {
    const token = newToken();
    return {
      credential: this.add({
        role,
        name,
        publicKey: null,
        tokenHash: hashToken(token),
        pairedBy: by,
        mayLink,
      }),
      token,
    };
  }

  /** For a source that has made its own token. `alongside` runs in the same commit. */
  admit(
    { name, mayLink }: Pick<Stored, "name" | "mayLink">,
    tokenHash: string,
    by: string | null,
    alongside: (id: string) => void,
  ): Credential {
    return this.add({ role: "source", name, publicKey: null, tokenHash, pairedBy: by, mayLink }, alongside);
  }

  admitChat(service: string, name: string): Credential {
    const fields = { name, publicKey: null, tokenHash: null, pairedBy: null, mayLink: false };
    return this.add({ ...fields, role: "chat" }, undefined, service);
  }

  rename(id: string, name: string): Credential {
    const credential = this.require(id);
    const shown = nameFor(credential.role, name);
    this.db.run("UPDATE credentials SET name = ? WHERE id = ?", shown, id);
    credential.name = shown;
    this.emit("changed", "renamed", credential);
    return credential;
  }

  revoke(id: string): void {
    const credential = this.require(id);
    this.db.run("UPDATE credentials SET revoked_at = ? WHERE id = ?", new Date().toISOString(), id);
    this.issued.delete(id);
    this.emit("changed", "revoked", credential);
  }

  private require(id: string): Credential {
    const credential = this.issued.get(id);
    if (!credential) throw new ShoninError("not_found", "No device or credential with that id is in force.");
    return credential;
  }

  private add(
    fields: Omit<Stored, "id" | "createdAt">,
    alongside?: (id: string) => void,
    kind: string = fields.role,
  ): Credential {
    const id = `${kind}-${randomBytes(6).toString("hex")}`;
    const row: Stored = {
      ...fields,
      id,
      name: nameFor(fields.role, fields.name),
      createdAt: new Date().toISOString(),
    };
    this.db.transaction(() => {
      this.db.run(
        `INSERT INTO credentials (id, role, name, public_key, token_hash, paired_by, created_at, may_link)
         VALUES (@id, @role, @name, @publicKey, @tokenHash, @pairedBy, @createdAt, @mayLink)`,
        { ...row, mayLink: Number(row.mayLink) },
      );
      alongside?.(id);
    });
    const credential = withKey(row);
    this.issued.set(id, credential);
    this.emit("changed", "paired", credential);
    return credential;
  }
}

export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

/** A token's name goes on the cards of its asks, where nothing may be hidden. */
function nameFor(role: Role, typed: string): string {
  return role === "device" || role === "chat" ? presentName(typed) : escapeLine(typed);
}

function newToken(): string {
  return `shn_${randomBytes(32).toString("base64url")}`;
}

function withKey(row: Stored): Credential {
  return {
    ...row,
    mayLink: Boolean(row.mayLink),
    key: row.publicKey ? importPublicKey(row.publicKey) : null,
  };
}

function localCredential(id: string, role: Role, file: string): Credential {
  let token = readIfPresent(file)?.trim();
  if (!token) {
    token = newToken();
    writeAtomically(file, `${token}\n`);
  }
  const createdAt = new Date().toISOString();
  const name = escapeLine(hostname());
  return {
    id,
    role,
    name,
    publicKey: null,
    key: null,
    tokenHash: hashToken(token),
    pairedBy: null,
    createdAt,
    mayLink: true,
  };
}
