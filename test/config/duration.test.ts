import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration, parseDuration } from "../../src/base/duration.ts";

test.each([
  ["90s", 90_000],
  ["250ms", 250],
  [" 5 Min ", 300_000],
  ["1h30m", 5_400_000],
  ["1.5 hours", 5_400_000],
  ["2 days", 172_800_000],
  ["300", undefined],
  ["5 months", undefined],
  ["-5m", undefined],
  ["0s", undefined],
  ["", undefined],
])("%j is %s ms", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test("a duration under an hour reads back as it was printed", () => {
  const seconds = fc.integer({ min: 1, max: 3600 });
  fc.assert(
    fc.property(seconds, (count) => parseDuration(formatDuration(count * 1000)) === count * 1000),
    { seed: 1 },
  );
});
