import { generateKeyPairSync, sign } from "node:crypto";
import { Credentials } from "../../src/devices/credentials.js";
import { ShoninError } from "../../src/protocol/errors.js";
import { Database } from "../../src/store/database.js";

/** The real database, in memory, on a disk that can fill up. */
class Disk extends Database {
  isFull = false;
  /** How often a table of asks was written to, or would have been. */
  askWrites = 0;

  override run(sql: string, ...values: unknown[]) {
    if (/^\s*(?:INSERT|UPDATE|DELETE)/.test(sql)) {
      if (/(?:INTO|FROM|UPDATE) ask/.test(sql)) this.askWrites++;
      if (this.isFull) throw new ShoninError("storage_failed");
    }
    return super.run(sql, ...values);
  }
}

/** What every schedule starts from: three paired devices, a chat and a program's credential. */
export class Ground {
  readonly db = new Disk(":memory:");
  readonly devices: { id: string; sign(message: string): string }[];
  readonly chat: string;
  readonly program: string;

  constructor(readonly home: string) {
    const credentials = new Credentials(this.db, home, () => {});
    this.devices = ["x", "y", "z"].map((name) => {
      const { publicKey, privateKey: key } = generateKeyPairSync("ec", { namedCurve: "P-256" });
      const spki = publicKey.export({ type: "spki", format: "der" }).toString("base64url");
      const signatures = new Map<string, string>();
      return {
        id: credentials.pair(name, spki, null, () => {}).id,
        sign(message) {
          const signature =
            signatures.get(message) ??
            sign("sha256", Buffer.from(message), { key, dsaEncoding: "ieee-p1363" }).toString("base64url");
          signatures.set(message, signature);
          return signature;
        },
      };
    });
    this.chat = credentials.admitChat("model", "chat").id;
    this.program = credentials.issue({ role: "source", name: "here", mayLink: false }, null).credential.id;
  }

  /** Whatever `schedule` stores is gone afterwards. */
  async lend(schedule: () => Promise<void>) {
    this.db.isFull = false;
    this.db.run("BEGIN");
    try {
      await schedule();
    } finally {
      this.db.run("ROLLBACK");
    }
  }
}
