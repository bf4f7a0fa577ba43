import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseCommand } from "../../src/core/chat/command.ts";

test.each([
  ["/approve k7m2xq9d allow-once", "allow-once"],
  ["!approve k7m2xq9d allow-always", "allow-always"],
  ["  /Approve   k7m2xq9d\u00A0DENY ", "deny"],
  ["/approve `k7m2xq9d` allow", "allow-once"],
  ["`/approve k7m2xq9d once`", "allow-once"],
  ["/approve k7m2xq9d always.", "allow-always"],
  ["/approve k7m2xq9d allow—once", "allow-once"],
  ["/approve k7m2xq9d allow – always", "allow-always"],
  ["/approve k7m2xq9d allow always", "allow-always"],
])("%j answers %s", (text, decision) => {
  expect(parseCommand(text)).toEqual({ name: "approve", id: "k7m2xq9d", decision });
});

test("a reason is kept as it was typed", () => {
  expect(parseCommand("/approve k7m2xq9d deny: use `make  test`\nfirst")).toMatchObject({
    decision: "deny",
    reason: "use `make  test`\nfirst",
  });
});

test.each([
  "/approve",
  "/approve k7m2xq9d",
  "/approve allow-once",
  "/approve k7m2xq9d yes",
  "/approve k7m2xq9d allow-onc",
  "/approve k7m2xq9d allow - alway",
  "/approve k7m2xq9d allowed",
  "/approve k7m2xq9d allow-once | allow-always | deny",
  "/approve k7m2xq9d allow-once deny",
  "/approve k7m2xq9d allow or deny",
  "/approve k7m2xq9d deny\n/approve m3n4p5q6 deny",
])("%j decides nothing", (text) => {
  expect(parseCommand(text)).toEqual({ name: "malformed" });
});

test.each([
  "approve k7m2xq9d deny",
  "> /approve k7m2xq9d allow",
  "please /approve k7m2xq9d allow",
  "/approved x deny",
  "/start",
  "",
])("%j is no command", (text) => {
  expect(parseCommand(text)).toBeUndefined();
});

test("after a mention the prefix may be left out", () => {
  expect(parseCommand("approve k7m2xq9d deny", true)).toMatchObject({ decision: "deny" });
  expect(parseCommand("Pending", true)).toEqual({ name: "pending" });
});

test("whatever follows a deny, it is a deny", () => {
  const words = fc.string({ unit: fc.constantFrom("allow", "-once", " always", " ", "|", "\n", "`", "x") });
  fc.assert(
    fc.property(words, (rest) => parseCommand(`/approve k7m2xq9d deny ${rest}`).decision === "deny"),
    { seed: 5, numRuns: 500 },
  );
});
