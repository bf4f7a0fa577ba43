import { hash } from "node:crypto";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { Throttle } from "../base/throttle.ts";
import type { Token } from "../config/config.ts";
import { hasScope } from "../core/access/approvers.ts";
import type { Operator } from "../core/approvals/decide.ts";
import type { Scope } from "../model/terms.ts";
import { companionOf } from "./companion-socket.ts";
import { sessionOf } from "./console/browser.ts";
import type { ServerContext } from "./context.ts";
import { Refusal } from "./problems.ts";

export { actorOf } from "../core/approvals/decide.ts";

/** Who is calling, under the tokens now in force. */
export type Caller = Operator;

declare module "fastify" {
  interface FastifyRequest {
    caller: Caller;
  }
}

/** Tokens are looked up by their hash, so that response times reveal nothing about them. */
const digests = new WeakMap<readonly Token[], Map<string, Token>>();

function bearerOf(request: FastifyRequest, tokens: readonly Token[]): Caller | undefined {
  const presented = /^bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1];
  const known = digests.get(tokens) ?? new Map(tokens.map((each) => [hash("sha256", each.token), each]));
  digests.set(tokens, known);
  const token = presented === undefined ? undefined : known.get(hash("sha256", presented));
  return token && { via: "api", name: token.name, scopes: token.scopes };
}

/** Guards every route of this part of the app. It runs before a body is read, so a refusal is quick. */
export function requireCaller(app: FastifyInstance, context: ServerContext): void {
  const { core, tokens } = context;
  const { requestsPerSecond } = core.config.server.limits;
  const rate = new Throttle(requestsPerSecond, 1000 / requestsPerSecond);
  app.decorateRequest("caller");
  app.addHook("onRequest", async (request) => {
    const caller =
      companionOf(request.socket, tokens()) ?? bearerOf(request, tokens()) ?? (await sessionOf(request, context));
    if (!caller)
      throw new Refusal(
        401,
        "unauthorized",
        "Send one of this server's tokens as a Bearer token (the CLI reads COUNTERSIGN_TOKEN)",
      );
    if (!rate.take(caller.name, performance.now())) {
      throw new Refusal(
        429,
        "rate-limited",
        `Over the limit of ${requestsPerSecond} calls a second (server.limits.requestsPerSecond)`,
      );
    }
    request.caller = caller;
  });
}

export function forbidden(...scopes: Scope[]): Refusal {
  return new Refusal(403, "forbidden", `This needs a token with the scope ${scopes.join(" or ")}`);
}

export function requireScope(caller: Caller, ...anyOf: Scope[]): void {
  if (!anyOf.some((scope) => hasScope(caller.scopes, scope))) throw forbidden(...anyOf);
}

/** The one requester whose approvals this caller may read, or undefined for all. */
export function readableBy(caller: Caller): string | undefined {
  requireScope(caller, "read", "request");
  return hasScope(caller.scopes, "read") ? undefined : caller.name;
}
