import type { Finding as KeyFinding } from "../../base/finding.ts";
import type { ChannelError } from "../../channel/index.ts";

export type Level = "warning" | "failure";

/** What one check saw. `subject` is a config key, a file, an account or a source. */
export type Finding = { subject: string; message: string } & (
  | { status: "ok" | "fixed" }
  | { status: Level; mend: string }
);

export const ok = (subject: string, message: string): Finding => ({ status: "ok", subject, message });

export function problem(status: Level, subject: string, message: string, mend: string): Finding {
  return { status, subject, message, mend };
}

/** Splits a finding of the config or the policy, whose message has the form "cause; how to fix it". */
export function fromKey(status: Level, { key, message }: KeyFinding, file: string): Finding {
  const [cause = message, ...mend] = message.split("; ");
  return problem(status, key || file, cause, mend.join("; ") || `correct it in ${file}`);
}

export function mendOf({ fault }: ChannelError): string {
  switch (fault.kind) {
    case "permanent":
      return fault.mend;
    case "rate-limited":
      return `wait ${Math.ceil(fault.retryAfterMs / 1000)} s, and try again`;
    case "transient":
      return "check the address, and that it is up and can be reached from this machine";
  }
}

/** A rate limit means that the check could not be made, so it is only a warning. */
export function fromError(status: Level, subject: string, error: ChannelError): Finding {
  return problem(error.fault.kind === "rate-limited" ? "warning" : status, subject, error.message, mendOf(error));
}
