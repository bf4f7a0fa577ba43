import { type Finding as KeyFinding, splitFinding } from "../../base/finding.ts";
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

/** For a finding of the config or the policy. */
export function fromKey(status: Level, finding: KeyFinding, file: string): Finding {
  const { cause, mend } = splitFinding(finding);
  return problem(status, finding.key || file, cause, mend || `correct it in ${file}`);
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
