import { KeyObject, type webcrypto, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { join } from "node:path";
import { readIfPresent, writeAtomically } from "../home/files.js";
import type { CertificateFiles } from "./certificate.js";

const DAY_MS = 86_400_000;
/** Apple's devices refuse a certificate that lasts more than 825 days. */
const LIFE_DAYS = 800;
const RENEW_DAYS = 30;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** The certificate of `--lan`. It is kept while it serves, since each new one makes every phone warn again. */
export async function selfSigned(home: string, address: string): Promise<CertificateFiles> {
  const file = join(home, "lan.pem");
  if (!serves(readIfPresent(file), address)) writeAtomically(file, await makeCertificate([address]));
  return { certFile: file, keyFile: file };
}

/** A certificate for these names and addresses, followed by its key, in PEM. */
export async function makeCertificate(names: string[]): Promise<string> {
  await import("reflect-metadata");
  const x509 = await import("@peculiar/x509");
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=Shonin bridge",
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + LIFE_DAYS * DAY_MS),
    signingAlgorithm: ALGORITHM,
    keys,
    extensions: [
      // No authority: a phone that is told to trust it trusts this bridge and nothing else.
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(
        names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }) as const),
      ),
    ],
  });
  const key = KeyObject.from(keys.privateKey as webcrypto.CryptoKey).export({ type: "pkcs8", format: "pem" });
  return `${certificate.toString("pem")}\n${key}`;
}

function serves(pem: string | null, address: string): boolean {
  try {
    const certificate = new X509Certificate(pem ?? "");
    const isFresh = Date.parse(certificate.validTo) > Date.now() + RENEW_DAYS * DAY_MS;
    return isFresh && certificate.checkIP(address) !== undefined;
  } catch {
    return false;
  }
}
