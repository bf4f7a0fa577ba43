import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { callSignal, parseRetryAfter } from "../../src/channel/index.ts";

test("a call's signal aborts at its time-out, or when it is stopped", async () => {
  const stop = new AbortController();
  const [short, long] = [callSignal(stop.signal, 1), callSignal(stop.signal)];
  await once(short, "abort");
  expect([short.reason.name, long.aborted]).toEqual(["TimeoutError", false]);
  stop.abort();
  expect(long.reason.name).toBe("AbortError");
});

test.each([
  ["7", 7000],
  [" 0.5 ", 500],
  ["Wed, 01 Jan 2025 00:01:30 GMT", 90_000],
  ...["Tue, 31 Dec 2024 23:59:00 GMT", "0", "-5", "1e999", "soon", "", null, undefined].map((text) => [
    text,
    undefined,
  ]),
])("Retry-After %j is a wait of %j", (header, ms) => {
  vi.useFakeTimers({ now: new Date("2025-01-01T00:00:00Z") });
  onTestFinished(() => void vi.useRealTimers());
  expect(parseRetryAfter(header)).toBe(ms);
});
