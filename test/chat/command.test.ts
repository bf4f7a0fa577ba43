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

test.each([
  ["/approve k7m2xq9d session", "session"],
  ["`/approve k7m2xq9d Project`.", "project"],
  ["/approve k7m2xq9d allow-once session", "session"],
  ["/approve k7m2xq9d allow—session", "session"],
  ["/approve k7m2xq9d once grant=project", "project"],
  ["/approve k7m2xq9d allow --grant session", "session"],
  ["/approve k7m2xq9d allow for this session", "session"],
  ["/approve k7m2xq9d in this project", "project"],
])("%j takes the grant for the %s", (text, grant) => {
  expect(parseCommand(text)).toEqual({ name: "approve", id: "k7m2xq9d", decision: "allow-once", grant });
});

test("a remark gives no grant, and neither does an Always or a deny", () => {
  for (const rest of ["project looks wrong", "session project", "always for this session"])
    expect(parseCommand(`/approve k7m2xq9d ${rest}`), rest).toEqual({ name: "malformed" });
  for (const rest of ["allow project looks fine", "deny project"])
    expect(parseCommand(`/approve k7m2xq9d ${rest}`), rest).not.toHaveProperty("grant");
});

test.each([
  ["/exec k7m2xq9d security=full ask=off", { to: "allow-all" }],
  ["!Exec `k7m2xq9d` ask = off security: Full for 1h 30m.", { to: "allow-all", lastsMs: 5_400_000 }],
  ["/elevated k7m2xq9d full 10 min", { to: "allow-all", lastsMs: 600_000 }],
  ["/exec k7m2xq9d security=deny 2h", { to: "deny-all", lastsMs: 7_200_000 }],
  ["/elev k7m2xq9d off", { to: "off" }],
])("%j overrides a session", (text, override) => {
  expect(parseCommand(text)).toEqual({ name: "override", id: "k7m2xq9d", ...override });
});

test.each([
  "/exec",
  "/exec security=full ask=off",
  "/exec k7m2xq9d security=full",
  "/exec k7m2xq9d ask=off",
  "/exec k7m2xq9d security=full ask=off security=deny",
  "/exec k7m2xq9d security=full ask=off 30",
  "/elevated k7m2xq9d on",
  "/revoke",
  "/revoke all but one",
])("%j changes nothing", (text) => {
  expect(parseCommand(text)).toMatchObject({ name: "usage" });
});
