import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isLoopback } from "../../base/loopback.ts";
import { URL_FILE } from "../../client/locate.ts";
import { bypassProxyIfLocal } from "../../client/transport.ts";
import type { Config } from "../../config/config.ts";
import type { Problem } from "../../model/api.ts";
import { type Finding, ok, problem } from "./finding.ts";

export function checkExposure({ server: { host, publicUrl, tokens } }: Config): Finding[] {
  const findings = tokens
    .filter(({ scopes }) => scopes.includes("request") && (scopes.includes("approvals") || scopes.includes("admin")))
    .map(({ name }) =>
      problem(
        "warning",
        `token ${name}`,
        "an agent that holds it can allow its own requests",
        'give agents a token whose only scope is "request"',
      ),
    );
  if (isLoopback(host) || publicUrl?.startsWith("https:")) return findings;
  return findings.concat(
    problem(
      "warning",
      "server.host",
      `${host} serves other machines without TLS, so tokens and commands cross the network in the clear`,
      "put a TLS proxy in front and set server.publicUrl to its https:// address, or listen on 127.0.0.1",
    ),
  );
}

/**
 * Asks the running server, since only it notices problems in receiving updates, such as a second program on the same
 * bot.
 */
export async function checkRunning(stateDir: string, timeoutMs: number): Promise<Finding> {
  const stopped = problem("warning", "server", "it is not running here, so no card is sent", "run countersign serve");
  const path = join(stateDir, URL_FILE);
  if (!existsSync(path)) return stopped;
  try {
    const url = readFileSync(path, "utf8").trim();
    const response = await fetch(`${url}/readyz`, {
      ...(await bypassProxyIfLocal(new URL(url))),
      signal: AbortSignal.timeout(timeoutMs),
    });
    const { status, code, detail, connections } = (await response.json()) as Omit<Partial<Problem>, "status"> & {
      status?: unknown;
    };
    if (status === "ready") return ok("server", `running at ${url}, with everything connected`);
    if (response.status !== 503 || !detail) return stopped;
    const isOnlyConnecting = code === "not-ready" && connections?.every(({ state }) => state !== "failing");
    const level = isOnlyConnecting ? "warning" : "failure";
    return problem(level, "server", `running at ${url}, but ${detail}`, "its log gives the cause and how to fix it");
  } catch {
    return stopped;
  }
}
