import { rmSync } from "node:fs";
import {
  type ClientOptions,
  HttpClient,
  type Params,
  ShoninClient,
  ShoninError,
} from "../../client/index.js";
import { writeAtomically } from "../../home/files.js";
import { folderFiles, type StoredCredential } from "../../home/supervisor-folder.js";
import type { Review } from "../../protocol/supervisor.js";

const RETRY_MS = 1000;

export interface ConnectionOptions {
  /** The host or a paired device: it issues the supervisor's credential. */
  issuer: Pick<ClientOptions, "url" | "identity">;
  name: string;
  terms: Params<"supervisor.attend">;
  folder: string;
  review(review: Review): void;
  /** Without an id, every review has ended. */
  ended(id?: string): void;
}

/** Keeps a supervisor connected to the bridge. Each connection has a new credential, which ends with it. */
export class SupervisorConnection {
  /** Set once the supervisor or its issuer has been revoked. It does not come back. */
  revoked = false;
  private client: ShoninClient | undefined;
  private retry: ReturnType<typeof setTimeout> | undefined;
  private left = false;

  constructor(private readonly options: ConnectionOptions) {}

  async join(): Promise<void> {
    const { issuer, name, terms, folder, review, ended } = this.options;
    const url = typeof issuer.url === "string" ? issuer.url : issuer.url();
    const http = new HttpClient(url, issuer.identity);
    const { token } = await http.call("credentials.issue", { role: "supervisor", name });
    if (this.left) return;
    const client = new ShoninClient({ url, identity: { token }, reconnect: false });
    this.client = client;
    client.on("review", review);
    client.on("review_ended", ({ id }) => ended(id));
    try {
      await client.connect();
      await client.call("supervisor.attend", terms);
      // Only now, so that nothing which reads the file can connect on terms of its own.
      const stored: StoredCredential = { url, token };
      writeAtomically(folderFiles(folder).credential, JSON.stringify(stored));
    } catch (error) {
      client.close();
      throw error;
    }
    client.on("connection", () => this.lost(client.lastError));
  }

  async markShown(id: string): Promise<void> {
    await this.client?.call("supervisor.shown", { id });
  }

  leave(): void {
    this.left = true;
    clearTimeout(this.retry);
    this.client?.close();
  }

  private lost(why: unknown): void {
    rmSync(folderFiles(this.options.folder).credential, { force: true });
    this.options.ended();
    this.revoked = why instanceof ShoninError && why.code === "unauthenticated";
    if (this.left || this.revoked) return;
    this.retry = setTimeout(() => this.join().catch((error) => this.lost(error)), RETRY_MS);
  }
}
