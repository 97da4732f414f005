import { createECDH, createPublicKey, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import ece from "http_ece";
import { testCertificate } from "../../support/certificate.js";
import { removeFolder, scratchFolder, until } from "../../support/scratch.js";

/** A bridge with these settings can push to this machine only. */
export const LOCAL_PUSH = { pushHosts: ["127.0.0.1"] };

/** One browser's subscription, and all that was pushed to it. */
export class Mailbox {
  readonly pushes: { notice: any; headers: any; vapid: any; body: Buffer }[] = [];
  /** The next answers, each a status and a body. After them it answers 201. */
  readonly answers: [number, string?][] = [];
  readonly subscription;
  /** Never answers. */
  stalls = false;
  /** Given each decrypted payload. */
  deliver = async (_payload: string): Promise<unknown> => undefined;
  private readonly key = createECDH("prime256v1");
  private read = 0;

  constructor(endpoint: string) {
    const keys = { p256dh: this.key.generateKeys("base64url"), auth: randomBytes(16).toString("base64url") };
    this.subscription = { endpoint, keys };
  }

  get notices() {
    return this.pushes.map(({ notice }) => notice);
  }

  /** The first notice that no earlier call has given. */
  async next() {
    await until(() => this.pushes.length > this.read, "a push");
    return this.pushes[this.read++].notice;
  }

  async take(headers, body: Buffer): Promise<[number, string?]> {
    const authSecret = this.subscription.keys.auth;
    const payload = ece.decrypt(body, { version: "aes128gcm", privateKey: this.key, authSecret }).toString();
    const vapid = checkVapid(headers.authorization);
    const answer = this.answers.shift() ?? [201];
    if (answer[0] === 201) await this.deliver(payload);
    this.pushes.push({ notice: JSON.parse(payload), headers, vapid, body });
    return this.stalls ? new Promise(() => {}) : answer;
  }
}

/** A push service on loopback that checks VAPID and decrypts. A bridge trusts it through `env`. */
export class PushService {
  env!: Record<string, string>;
  private server!: Server;
  private readonly folder = scratchFolder();
  private readonly mailboxes = new Map<string, Mailbox>();

  private constructor(private readonly host: string) {}

  static async start(host = "127.0.0.1") {
    const service = new PushService(host);
    const { pem, file } = await testCertificate(service.folder, [host]);
    service.env = { NODE_EXTRA_CA_CERTS: file, no_proxy: "127.0.0.1" };
    service.server = createServer({ cert: pem, key: pem }, async (request, response) => {
      const mailbox = service.mailboxes.get(request.url ?? "");
      const [status, body] = (await mailbox?.take(request.headers, await buffer(request))) ?? [404];
      response.writeHead(status).end(body);
    });
    await once(service.server.listen(0, "127.0.0.1"), "listening");
    return service;
  }

  get origin() {
    return `https://${this.host}:${(this.server.address() as AddressInfo).port}`;
  }

  mailbox() {
    const path = `/send/${randomBytes(8).toString("hex")}`;
    const mailbox = new Mailbox(`${this.origin}${path}`);
    this.mailboxes.set(path, mailbox);
    return mailbox;
  }

  close() {
    this.server.closeAllConnections();
    this.server.close();
    removeFolder(this.folder);
  }
}

/** The token's claims and the key that signed it. */
function checkVapid(authorization: string) {
  const [, head, claims, signature, publicKey] =
    /^vapid t=(.+)\.(.+)\.(.+), k=(.+)$/.exec(authorization) ?? [];
  const point = Buffer.from(publicKey, "base64url");
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString("base64url"));
  const key = createPublicKey({ key: { kty: "EC", crv: "P-256", x, y }, format: "jwk" });
  const signed = Buffer.from(`${head}.${claims}`);
  if (!verify("sha256", signed, { key, dsaEncoding: "ieee-p1363" }, Buffer.from(signature, "base64url"))) {
    throw new Error("The VAPID signature does not match.");
  }
  return { ...JSON.parse(Buffer.from(claims, "base64url").toString()), publicKey };
}
