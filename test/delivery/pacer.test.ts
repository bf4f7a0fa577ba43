import * as fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Pacer } from "../../src/core/delivery/pacer.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const never = new AbortController().signal;
const post = (id, rank = 0) => ({ conversation: { id: String(id), direct: true }, method: "post", rank });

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
          const release = await pacer.acquire(post(call.chat), AbortSignal.any([never]));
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
        // The platform may see a call at any moment before it ends, so the window counts from the end.
        const stillCounted = (ms) => made.filter(({ at, takesMs }) => at <= call.at && at + takesMs > call.at - ms);
        expect(stillCounted(1000).length).toBeLessThanOrEqual(3);
        expect(stillCounted(700).filter((other) => other.chat === call.chat)).toHaveLength(1);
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
    void pacer.acquire(post(deadline, deadline), deadline === 5 ? givingUp.signal : never).then((release) => {
      if (release) order.push(deadline);
      release?.(true);
    });
  }
  await vi.advanceTimersByTimeAsync(10);
  givingUp.abort();
  await vi.runAllTimersAsync();
  expect(order).toEqual([50, 10, 20, 30]);
});

/** Makes calls that end at once, and lists those that have had their turn. */
function caller(pacing) {
  const pacer = new Pacer({ account: [], direct: [], group: [], ...pacing });
  const made = [];
  const call = (name, wanted) =>
    void pacer.acquire(wanted, never).then((release) => {
      made.push(name);
      release(true);
    });
  return { pacer, made, call };
}

test("a call that waits on a chat's longer limit does not take the next turn from a more urgent one", async () => {
  const { made, call } = caller({
    direct: [
      { count: 1, perMs: 1000 },
      { count: 1, perMs: 60_000 },
    ],
  });
  call("first", post(1, 10));
  call("second", post(1, 20));
  await vi.advanceTimersByTimeAsync(5000);
  call("urgent", post(1, -1));
  await vi.runAllTimersAsync();
  expect(made).toEqual(["first", "urgent", "second"]);
});

test("a limit on one method leaves the others free", async () => {
  const { made, call } = caller({ methods: { update: [{ count: 1, perMs: 60_000 }] } });
  for (const id of [1, 2]) call(`edit ${id}`, { ...post(id), method: "update" });
  call("post", post(2));
  await vi.advanceTimersByTimeAsync(59_000);
  expect(made).toEqual(["edit 1", "post"]);
});

test.each([
  ["conversation", false, ["update 2", "post 2"]],
  ["conversation", true, ["post 1", "update 2", "post 2"]],
  ["account", false, []],
  ["account", true, ["post 1", "post 2"]],
])("a Retry-After on an edit, with scope %s and methodOnly %s, lets %j go", async (scope, methodOnly, free) => {
  const { pacer, made, call } = caller();
  pacer.hold({ ...post(1), method: "update" }, { kind: "rate-limited", retryAfterMs: 1000, scope, methodOnly });
  for (const id of [1, 2]) for (const method of ["update", "post"]) call(`${method} ${id}`, { ...post(id), method });
  await vi.advanceTimersByTimeAsync(999);
  expect(made).toEqual(free);
  await vi.runAllTimersAsync();
  expect(made).toHaveLength(4);
});

test("a call with a share leaves the rest of a slow limit to others, and the room left is known", async () => {
  const pacer = new Pacer({ account: [], direct: [], group: [{ count: 4, perMs: 60_000 }] });
  const call = { conversation: { id: "group", direct: false }, method: "post", rank: 0 };
  const goesAtOnce = (share) => {
    const waiting = new AbortController();
    const turn = pacer.acquire({ ...call, share }, waiting.signal);
    waiting.abort();
    return turn.then(Boolean);
  };
  expect(await Promise.all([0.5, 0.5, 0.5].map(goesAtOnce))).toEqual([true, true, false]);
  expect(pacer.callsWithin(call.conversation, "post", 10_000)).toBe(2);
  expect(await Promise.all([1, 1, 1].map(goesAtOnce))).toEqual([true, true, false]);
});
