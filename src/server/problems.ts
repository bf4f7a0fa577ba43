import { STATUS_CODES } from "node:http";
import type { FastifyError, FastifyInstance } from "fastify";
import type { z } from "zod";
import { describeFinding } from "../base/finding.ts";
import { Diagnostics, keyOf } from "../config/diagnostics.ts";
import type { Problem } from "../model/api.ts";
import { isTooDeep, MAX_DEPTH } from "../model/depth.ts";
import { DamagedStoreError, StoreError } from "../store/database.ts";
import type { ServerContext } from "./context.ts";

/** Thrown by a route to refuse a call. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: string;
  readonly extra: Pick<Problem, "approval" | "connections">;

  constructor(status: number, code: string, detail: string, extra: Refusal["extra"] = {}) {
    super(detail);
    this.status = status;
    this.code = code;
    this.extra = extra;
  }
}

const FINDINGS_SHOWN = 10;

/** Many clients write an absent field as null. */
function withoutNulls(input: unknown): unknown {
  if (typeof input !== "object" || input === null || Array.isArray(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
}

export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  if (isTooDeep(input)) throw new Refusal(400, "invalid", `The JSON is nested more than ${MAX_DEPTH} deep`);
  const given = withoutNulls(input ?? {});
  const result = schema.safeParse(given);
  if (result.success) return result.data;

  const diagnostics = new Diagnostics();
  diagnostics.parse(schema, given, keyOf);
  const detail = diagnostics.errors.slice(0, FINDINGS_SHOWN).map(describeFinding).join("; ");
  const isTooLarge = result.error.issues.some((issue) => issue.code === "custom" && issue.params?.tooLarge);
  throw isTooLarge ? new Refusal(413, "too-large", detail) : new Refusal(400, "invalid", detail);
}

function refusalFor(error: FastifyError, { core, log }: ServerContext, bodyLimit: number): Refusal {
  if (error instanceof Refusal) return error;
  // Trying again cannot help, and the damage was logged when it was found.
  if (error instanceof DamagedStoreError) return new Refusal(503, "store-unavailable", error.publicMessage);
  if (error instanceof StoreError) {
    log.error(error.message);
    return new Refusal(
      503,
      "store-unavailable",
      "The store is unavailable, so this may not have been recorded. Try again",
    );
  }
  if (error.statusCode === 413) {
    const key = bodyLimit === core.config.server.limits.bodyBytes ? " (server.limits.bodyBytes)" : "";
    return new Refusal(413, "too-large", `The body is over the limit of ${bodyLimit} bytes${key}`);
  }
  if (error.statusCode === 415) return new Refusal(415, "not-json", "Send JSON, with Content-Type: application/json");
  if (error.statusCode !== undefined && error.statusCode < 500)
    return new Refusal(error.statusCode, "invalid", error.message);
  log.error(error.stack ?? String(error));
  return new Refusal(500, "internal", "Something went wrong. The server's log has the cause");
}

/** Makes every error an RFC 9457 problem. */
export function answerWithProblems(app: FastifyInstance, context: ServerContext): void {
  app.setNotFoundHandler(() => {
    throw new Refusal(404, "no-route", "There is no such route. /openapi.json lists them");
  });
  app.setErrorHandler<FastifyError>((error, request, reply) => {
    const { status, code, message: detail, extra } = refusalFor(error, context, request.routeOptions.bodyLimit);
    if (status === 401) reply.header("www-authenticate", "Bearer");
    if (status === 429 || status === 503) reply.header("retry-after", "1");
    const problem: Problem = { status, title: STATUS_CODES[status] ?? "Error", code, detail, ...extra };
    return reply
      .status(status)
      .type("application/problem+json")
      .send({ type: "about:blank", ...problem });
  });
}
