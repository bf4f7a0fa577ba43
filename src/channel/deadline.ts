/**
 * Waits for `work`, but for no longer than `ms`, and then resolves with `fallback`. Use it to acknowledge an event
 * before the platform stops waiting:
 *
 *     const stored = await waitAtMost(2000, host.receive(event).then(() => true), false);
 *
 * The work is not cancelled. If it fails in time, this rejects too. A later failure is ignored, so log it in `work`.
 */
export function waitAtMost<T, F = undefined>(ms: number, work: Promise<T>, fallback?: F): Promise<T | F> {
  const deadline = Promise.withResolvers<F>();
  const timer = setTimeout(() => deadline.resolve(fallback as F), Math.max(ms, 0)).unref();
  return Promise.race([work, deadline.promise]).finally(() => clearTimeout(timer));
}
