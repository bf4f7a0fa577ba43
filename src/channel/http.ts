const CALL_TIMEOUT_MS = 15_000;

/** The signal for one call to a platform. It aborts after `ms`, or when `stop` does. */
export function callSignal(stop?: AbortSignal, ms: number = CALL_TIMEOUT_MS): AbortSignal {
  const timeout = AbortSignal.timeout(ms);
  return stop ? AbortSignal.any([timeout, stop]) : timeout;
}

/** The wait in ms that a `Retry-After` header gives, as seconds or as a date. Undefined if it gives none. */
export function parseRetryAfter(header: string | null | undefined): number | undefined {
  const text = String(header).trim();
  if (/^\d{1,9}(\.\d+)?$/.test(text)) return Math.ceil(Number(text) * 1000) || undefined;
  const ms = text.endsWith(" GMT") ? Date.parse(text) - Date.now() : 0;
  return ms > 0 ? ms : undefined;
}
