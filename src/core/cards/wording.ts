import { safeLine } from "../../base/safe-line.ts";
import { type Actor, decidersOf } from "../../model/actor.ts";
import type { Approval, Outcome } from "../../model/approval.ts";
import type { Run } from "../../model/request.ts";
import type { Decision } from "../../model/terms.ts";

export const LABELS: Readonly<Record<Decision, string>> = {
  "allow-once": "Allow once",
  "allow-always": "Always allow",
  deny: "Deny",
};

export const DECIDED: Readonly<Record<Decision, string>> = {
  "allow-once": "Allowed once",
  "allow-always": "Allowed always",
  deny: "Denied",
};

export function headingOf(outcome: Outcome): string {
  switch (outcome.status) {
    case "allowed":
      return `✅ ${DECIDED[outcome.decision]}`;
    case "denied":
      return "❌ Denied";
    case "expired":
      return "⌛ Expired unanswered";
    case "withdrawn":
      return "↩️ Withdrawn";
    case "undeliverable":
      return "⚠️ Undeliverable";
  }
}

/** Who, and where. The id always stands beside the name, since people choose their own names. */
export function describeActor({ channel, id, name, via, companion }: Actor): string {
  if (via === "source") return `${name ? safeLine(name, 40) : "an operator"} on the gateway ${id}`;
  if (via === "api") return `${id} in the ${companion ? "companion" : "API"}`;
  if (via === "console") return `${id} in the console`;
  return `${name && name !== id ? `${safeLine(name, 40)} (${safeLine(id, 80)})` : safeLine(id, 80)} on ${channel}`;
}

export function describeDeciders(decision: Decision, actor: Actor, votes: readonly { actor: Actor }[]): string {
  return decidersOf(decision, actor, votes).map(describeActor).join(" and ");
}

export function describeRun(run: Run, length: number): string {
  switch (run.state) {
    case "running":
      return "running";
    case "finished":
      if (run.noExitCode) return run.signal ? `ended by ${run.signal}` : run.exitCode === 0 ? "finished" : "failed";
      return `finished with exit code ${run.exitCode}${run.signal ? ` (${run.signal})` : ""}`;
    case "refused":
      return `did not run: ${safeLine(run.reason, length)}`;
  }
}

export function utcTime(at: number): string {
  return `${new Date(at).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

export function describeGrant({ id, label, expiresAt }: NonNullable<Approval["granted"]>, length: number): string {
  return `${safeLine(label, length)}, until ${utcTime(expiresAt)} (grant ${id})`;
}
