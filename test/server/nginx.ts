import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/scratch.js";

/** A real nginx on loopback, set up as docs/phones.md says. Returns what stops it. */
export async function startNginx(folder, { port, bridgePort, certificate }) {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  const config = `
    daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log access.log; ${temporary.join(" ")}
      server {
        listen 127.0.0.1:${port} ssl;
        ssl_certificate ${certificate};
        ssl_certificate_key ${certificate};
        location / {
          proxy_pass http://127.0.0.1:${bridgePort};
          proxy_http_version 1.1;
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-For $remote_addr;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection $http_connection;
        }
      }
    }`;
  writeFileSync(join(folder, "nginx.conf"), config);
  const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: ["ignore", "ignore", "inherit"],
  });
  await once(nginx, "spawn");
  const exited = once(nginx, "exit");
  await until(() => existsSync(join(folder, "nginx.pid")) || nginx.exitCode !== null, "nginx");
  if (nginx.exitCode !== null) throw new Error("nginx did not start.");
  return async () => {
    nginx.kill();
    await exited;
  };
}
