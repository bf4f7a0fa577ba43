import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratchFolder } from "../rig.ts";

/**
 * Caddy on loopback, taking turns between the upstreams, until the test ends. Its certificate is self-signed and
 * trusted nowhere, and with automatic HTTPS off it asks no authority for one. Gives the certificate's file.
 * With `clientAddress`, it tells the upstreams that its clients are there.
 */
export async function startCaddy(publicUrl, upstreams, { clientAddress = undefined } = {}) {
  const folder = scratchFolder();
  const { hostname } = new URL(publicUrl);
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key.pem -out cert.pem";
  const names = ["-subj", `/CN=${hostname}`, "-addext", `subjectAltName=DNS:${hostname}`];
  execFileSync("openssl", [...request.split(" "), ...names], { cwd: folder, stdio: "pipe" });
  writeFileSync(
    join(folder, "Caddyfile"),
    `{
      admin off
      auto_https off
      skip_install_trust
      ocsp_stapling off
      servers {
        protocols h1 h2
      }
    }
    ${publicUrl} {
      bind 127.0.0.1
      tls cert.pem key.pem
      encode gzip
      reverse_proxy ${upstreams.join(" ")} {
        lb_policy round_robin
        ${clientAddress ? `header_up X-Forwarded-For ${clientAddress}` : ""}
      }
    }`,
  );

  const child = spawn("caddy", ["run"], { cwd: folder, env: { PATH: process.env.PATH, HOME: folder } });
  await once(child, "spawn");
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
  });
  let output = "";
  child.stderr.on("data", (chunk) => (output += chunk));
  await expect.poll(() => output, { timeout: 20_000 }).toContain("serving initial configuration");
  return join(folder, "cert.pem");
}
