import { z } from "zod";
import { callKey, line, planSchema } from "../model/request-schema.ts";
import { KINDS, STATUSES } from "../model/terms.ts";

const LONGEST_WAIT_SECONDS = 3600;

/** A form or a template sends a filter that is not in use as `status=`. */
const blankable = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> =>
  z.preprocess((value) => (value === "" ? undefined : value), schema) as z.ZodType<z.output<T>>;

export const waitQuery = z.strictObject({
  wait: blankable(z.coerce.number().min(0).max(LONGEST_WAIT_SECONDS).default(0)).describe(
    "Seconds to hold the call until it has ended",
  ),
});

export const listQuery = z.strictObject({
  status: blankable(z.enum(STATUSES).optional()),
  kind: blankable(z.enum(KINDS).optional()),
  agent: z.string().optional(),
  callKey: callKey.optional().describe("Only the caller's own requests with this callKey"),
  search: z
    .string()
    .max(1000)
    .optional()
    .describe("Text to find in the request, its ids, the reason or an answerer's name"),
  limit: blankable(z.coerce.number().int().min(1).max(500).default(100)),
  cursor: blankable(
    z
      .string()
      .regex(/^\d{1,15}$/, "expected the nextCursor of an earlier page")
      .optional(),
  ),
});

export const eventsQuery = z.strictObject({
  updates: z.stringbool().default(false).describe("Also send *.approval.updated, for each vote and delivery"),
});

export const requiredIdempotencyKey = z.strictObject({ "Idempotency-Key": z.string().min(1).max(255) });
export const idempotencyKey = requiredIdempotencyKey.partial();
export const lastEventId = z.strictObject({
  "Last-Event-ID": blankable(
    z
      .string()
      .regex(/^\d{1,15}$/, "expected the id of an earlier event")
      .optional(),
  ),
});

export const redemption = z.strictObject({ plan: planSchema });
export const policyChange = z.strictObject({ change: z.string().min(1).max(4096) });

export const denyAllSchema = z.strictObject({
  agentId: line.describe("Empty stands for the requests that name no agent"),
  reason: line.optional(),
});
