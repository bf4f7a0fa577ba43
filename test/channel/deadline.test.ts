import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { waitAtMost } from "../../src/channel/index.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const after = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));

test("work that ends in time gives its result at once, and leaves no timer", async () => {
  const result = waitAtMost(2000, after(1999, "stored"), "late");
  await vi.advanceTimersByTimeAsync(1999);
  expect(await result).toBe("stored");
  expect(vi.getTimerCount()).toBe(0);
});

test("slow work gives the fallback at the deadline and no sooner, and still finishes", async () => {
  const work = after(5000, "stored");
  const settled = vi.fn();
  void waitAtMost(2000, work, "late").then(settled);
  await vi.advanceTimersByTimeAsync(1999);
  expect(settled).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(settled).toHaveBeenCalledWith("late");
  await vi.advanceTimersByTimeAsync(3000);
  expect(await work).toBe("stored");
});

test("a deadline that has already passed gives the fallback, which is undefined by default", async () => {
  const result = waitAtMost(-50, after(10, "stored"));
  await vi.advanceTimersByTimeAsync(1);
  expect(await result).toBeUndefined();
});

test("a failure before the deadline rejects, and leaves no timer", async () => {
  await expect(waitAtMost(2000, Promise.reject(new Error("store is down")))).rejects.toThrow("store is down");
  expect(vi.getTimerCount()).toBe(0);
});

test("a failure after the deadline is not an unhandled rejection", async () => {
  const unhandled = vi.fn();
  process.once("unhandledRejection", unhandled);
  const work = Promise.withResolvers();
  const result = waitAtMost(2000, work.promise, "late");
  await vi.advanceTimersByTimeAsync(2000);
  work.reject(new Error("store is down"));
  await vi.advanceTimersByTimeAsync(1);
  process.off("unhandledRejection", unhandled);
  expect(await result).toBe("late");
  expect(unhandled).not.toHaveBeenCalled();
});
