import { createHash, X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeCertificate } from "../../src/server/self-signed.js";

/** A certificate and its key in one file. `trustFlag` makes Chromium trust it. */
export async function testCertificate(folder, names: string[]) {
  const pem = await makeCertificate(names);
  const file = join(folder, `${names[0].replace("*", "any")}.pem`);
  writeFileSync(file, pem);
  const spki = new X509Certificate(pem).publicKey.export({ type: "spki", format: "der" });
  const trustFlag = `--ignore-certificate-errors-spki-list=${createHash("sha256").update(spki).digest("base64")}`;
  return { pem, file, trustFlag };
}
