import { z } from "zod";
import type { SourceOutcome } from "../../model/source.ts";
import { DECISIONS } from "../../model/terms.ts";

const allow = z.enum(DECISIONS).exclude(["deny"]);

/** The payload of a `<kind>.approval.resolved` event. Its `deny` also stands for expiry and cancellation. */
export const resolvedEvent = z.object({
  id: z.string().min(1),
  decision: z.union([allow, z.literal("deny")]),
  resolvedBy: z.string().nullish(),
  /** A change to OpenClaw is announced a second time, with this. */
  applicationStatus: z.string().nullish(),
});

const ending = {
  reason: z.string(),
  resolver: z.object({ kind: z.string(), id: z.string().optional() }).optional(),
};

export const endedApproval = z.discriminatedUnion("status", [
  z.object({ status: z.literal("allowed"), decision: allow, ...ending }),
  z.object({ status: z.enum(["denied", "expired", "cancelled"]), ...ending }),
]);
export type EndedApproval = z.infer<typeof endedApproval>;

export const pendingApproval = z.object({
  status: z.literal("pending"),
  presentation: z.object({ kind: z.string(), allowedDecisions: z.array(z.string()) }),
});

/** Stands for an approval that the gateway has no record of, as after its state was wiped. */
export const FORGOTTEN: EndedApproval = { status: "cancelled", reason: "not-found" };

const REASONS = new Map([
  ["run-aborted", "the agent stopped waiting"],
  ["gateway-restart", "the gateway restarted"],
  ["no-route", "the gateway had nobody to ask"],
  ["malformed-verdict", "the gateway got an answer that was not valid"],
  ["storage-corrupt", "the gateway's record of it is damaged"],
  ["not-found", "the gateway no longer knows it"],
]);

/** `by` names who decided, and is left out when that was Countersign itself. */
export function outcomeOf(approval: EndedApproval, by: string | undefined): SourceOutcome {
  if (approval.status === "allowed") return { status: "allowed", decision: approval.decision, by };
  if (approval.status === "expired") return { status: "expired" };
  // The gateway also records its own failures as denials, but only a person's answer is one.
  if (approval.status === "denied" && approval.reason === "user") return { status: "denied", decision: "deny", by };
  return { status: "withdrawn", reason: REASONS.get(approval.reason) ?? approval.reason };
}

/** The best name that the gateway's record has for who decided, or undefined if it was this device. */
export function deciderOf({ resolver }: EndedApproval, deviceId: string): string | undefined {
  if (!resolver?.id) return "OpenClaw";
  if (resolver.kind !== "device") return resolver.id;
  return resolver.id === deviceId ? undefined : `device ${resolver.id.slice(0, 8)}`;
}
