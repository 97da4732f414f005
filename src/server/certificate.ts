import { X509Certificate } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { createServer, type Server } from "node:https";
import { createSecureContext } from "node:tls";
import { messageOf, ShoninError } from "../protocol/errors.js";

export interface CertificateFiles {
  certFile: string;
  keyFile: string;
}

/** An HTTPS server, and the names and addresses in its certificate. It takes up renewed files by itself. */
export function httpsServer(files: CertificateFiles): { server: Server; names: string[] } {
  let loaded = versionOf(files);
  const first = read(files);
  const server = createServer(first);
  server.prependListener("connection", () => {
    const version = versionOf(files);
    if (version === loaded) return;
    loaded = version;
    try {
      server.setSecureContext(read(files));
    } catch {
      // A renewal writes one file and then the other. The old pair serves until they match.
    }
  });
  return { server, names: namesIn(new X509Certificate(first.cert)) };
}

/** Host names first. */
function namesIn({ subjectAltName = "" }: X509Certificate): string[] {
  const entries = subjectAltName.split(", ");
  return ["DNS:", "IP Address:"].flatMap((kind) =>
    entries.flatMap((entry) => (entry.startsWith(kind) ? [entry.slice(kind.length).toLowerCase()] : [])),
  );
}

function read({ certFile, keyFile }: CertificateFiles): { cert: Buffer; key: Buffer } {
  try {
    const pair = { cert: readFileSync(certFile), key: readFileSync(keyFile) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new ShoninError(
      "failed",
      `Cannot serve HTTPS with the certificate ${certFile} and the key ${keyFile}: ${messageOf(error)}`,
    );
  }
}

function versionOf({ certFile, keyFile }: CertificateFiles): string {
  try {
    return [certFile, keyFile].map((file) => statSync(file).ctimeMs).join();
  } catch {
    return "";
  }
}
