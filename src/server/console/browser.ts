import { hash } from "node:crypto";
import { isIP } from "node:net";
import type { FastifyRequest } from "fastify";
import type { Config } from "../../config/config.ts";
import type { Operator } from "../../core/approvals/decide.ts";
import type { ServerContext } from "../context.ts";
import { Refusal } from "../problems.ts";
import { findSession, SESSION_MS } from "./credentials.ts";
import { KEY_HEADER } from "./protocol.ts";

/**
 * A session's secret, in two halves. No script can read the cookie, but a browser sends it to every port of the host,
 * an agent's own dev server among them. The key stays with this origin, and no other page can make a call carry it.
 */
export interface SessionSecret {
  cookie: string;
  key: string;
}

export const joinSecret = ({ cookie, key }: SessionSecret): string => `${cookie} ${key}`;

/** Named for its key, so that two servers on one host do not overwrite each other's. */
const cookieName = (key: string): string => `countersign-${hash("sha256", key).slice(0, 8)}`;

/** An empty cookie removes it. */
export function setCookie({ server }: Config, { cookie, key }: SessionSecret): string {
  const secure = server.publicUrl && new URL(server.publicUrl).protocol === "https:" ? "; Secure" : "";
  return `${cookieName(key)}=${cookie}; Max-Age=${cookie ? SESSION_MS / 1000 : 0}; Path=/; HttpOnly; SameSite=Strict${secure}`;
}

export function sessionSecretOf({ headers }: FastifyRequest): SessionSecret | undefined {
  const key = headers[KEY_HEADER];
  if (typeof key !== "string") return undefined;
  const cookie = new RegExp(`(?:^|; *)${cookieName(key)}=([\\w-]+)`).exec(headers.cookie ?? "")?.[1];
  return cookie === undefined ? undefined : { cookie, key };
}

/** Prevents DNS rebinding: anyone can point their own domain at this server, so unknown host names are refused. */
export function checkHost({ host }: FastifyRequest, { server }: Config): void {
  const name = URL.parse(`http://${host}`)?.hostname ?? "";
  const known = ["localhost", server.host.toLowerCase(), URL.parse(server.publicUrl ?? "")?.hostname];
  if (known.includes(name) || isIP(name.replace(/^\[|\]$/g, ""))) return;
  throw new Refusal(
    403,
    "wrong-host",
    "The console is not served under this host name. To use it here, set server.publicUrl to this address",
  );
}

/** A call that can change something must come from the console's own page. */
export function checkBrowser(request: FastifyRequest, config: Config): void {
  checkHost(request, config);
  if (request.method === "GET" || request.method === "HEAD") return;
  const own = [`http://${request.host}`, config.server.publicUrl ?? ""].flatMap((url) => URL.parse(url)?.origin ?? []);
  if (own.includes(request.headers.origin ?? "")) return;
  throw new Refusal(
    403,
    "wrong-origin",
    "This call did not come from the console's own page. Behind a proxy, set server.publicUrl",
  );
}

/** Who a browser's call acts as, under the tokens now in force. */
export async function sessionOf(request: FastifyRequest, context: ServerContext): Promise<Operator | undefined> {
  const secret = sessionSecretOf(request);
  if (!secret) return undefined;
  checkBrowser(request, context.core.config);
  const token = await findSession(context, joinSecret(secret));
  return token && { via: "console", name: token.name, scopes: token.scopes };
}
