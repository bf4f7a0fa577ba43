import * as fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Pacer } from "../../src/delivery/pacer.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const never = new AbortController().signal;
const chat = (id) => ({ id: String(id), direct: true });

test("no window holds more calls than a rate allows, however long each takes", async () => {
  const calls = fc.array(fc.record({ chat: fc.nat(3), startMs: fc.nat(3000), takesMs: fc.nat(400) }), {
    maxLength: 30,
  });
  await fc.assert(
    fc.asyncProperty(calls, async (plan) => {
      const pacer = new Pacer({ account: [{ count: 3, perMs: 1000 }], direct: [{ count: 1, perMs: 700 }], group: [] });
      const made = [];
      for (const call of plan) {
        setTimeout(async () => {
          const release = await pacer.acquire(chat(call.chat), 0, AbortSignal.any([never]));
          made.push({ ...call, at: Date.now() });
          setTimeout(() => release(true), call.takesMs);
        }, call.startMs);
      }
      await vi.runAllTimersAsync();

      expect(made).toHaveLength(plan.length);
      for (const call of made) {
        const before = (ms) => made.filter(({ at }) => at <= call.at && at > call.at - ms);
        expect(before(1000).length).toBeLessThanOrEqual(3);
        expect(before(700).filter((other) => other.chat === call.chat)).toHaveLength(1);
      }
    }),
    { seed: 6, numRuns: 30 },
  );
});

test("of those waiting, the nearest deadline goes first, and one that gives up takes no turn", async () => {
  const pacer = new Pacer({ account: [{ count: 1, perMs: 1000 }], direct: [], group: [] });
  const order = [];
  const givingUp = new AbortController();
  for (const deadline of [50, 30, 5, 10, 20]) {
    void pacer.acquire(chat(deadline), deadline, deadline === 5 ? givingUp.signal : never).then((release) => {
      if (release) order.push(deadline);
      release?.(true);
    });
  }
  await vi.advanceTimersByTimeAsync(10);
  givingUp.abort();
  await vi.runAllTimersAsync();
  expect(order).toEqual([50, 10, 20, 30]);
});
