export type Fault =
  | { kind: "rate-limited"; retryAfterMs: number; scope: "conversation" | "account" }
  | { kind: "transient" }
  | { kind: "permanent"; mend: string };

/**
 * A platform's failure, in the three kinds that delivery acts on. Any other error counts as transient.
 * It carries no `cause`, because SDK errors hold tokens.
 */
export class ChannelError extends Error {
  override readonly name = "ChannelError";
  /** A short fixed word such as `bad-token` or `dm-closed`; it labels metrics. */
  readonly code: string;
  readonly fault: Fault;

  private constructor(code: string, message: string, fault: Fault) {
    super(message);
    this.code = code;
    this.fault = fault;
  }

  /** Try again after the time that the platform named. `scope` says what must wait. */
  static rateLimited(retryAfterMs: number, scope: "conversation" | "account" = "conversation"): ChannelError {
    return new ChannelError("rate-limited", "rate limited", { kind: "rate-limited", retryAfterMs, scope });
  }

  /** Trying again may work: a 5xx, a time-out, a dropped connection. */
  static transient(cause: string): ChannelError {
    return new ChannelError("unavailable", cause, { kind: "transient" });
  }

  /** Trying again will not work until someone does what `mend` says. */
  static permanent(code: string, cause: string, mend: string): ChannelError {
    return new ChannelError(code, cause, { kind: "permanent", mend });
  }
}
