import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { listening } from "../adapters/host.ts";
import { linked, unlinked } from "./linked.ts";

test("requests of both kinds that were already pending are stored before the link is ready", async () => {
  const { gateway, host, source } = await unlinked();
  const ids = [gateway.raiseExec({ command: "ls" }), gateway.raisePlugin({ title: "Send the invoice" })];
  gateway.expire(gateway.raiseExec({ command: "long gone" }));
  await listening(source);
  expect([...host.requests.keys()]).toEqual(ids);
});

const ENDINGS = [
  ["expiry", (gateway, id) => gateway.expire(id), { status: "expired" }],
  [
    "a cancelled run",
    (gateway, id) => gateway.cancel(id),
    { status: "withdrawn", reason: "the agent stopped waiting" },
  ],
  [
    "the gateway's own denial",
    (gateway, id) => gateway.denyItself(id, "no-route"),
    { status: "withdrawn", reason: "the gateway had nobody to ask" },
  ],
  [
    "a denial for a reason not known here",
    (gateway, id) => gateway.denyItself(id, "quota"),
    { status: "withdrawn", reason: "quota" },
  ],
  [
    "a person's deny",
    (gateway, id) => gateway.resolveElsewhere(id, "deny"),
    { status: "denied", decision: "deny", by: "Control UI" },
  ],
  [
    "a person's allow",
    (gateway, id) => gateway.resolveElsewhere(id, "allow-always"),
    { status: "allowed", decision: "allow-always", by: "Control UI" },
  ],
];

test.each(ENDINGS)("%s is reported as what it is", async (_name, end, outcome) => {
  const { gateway, host, pending } = await linked();
  const { id } = await pending();
  end(gateway, id);
  await expect.poll(() => host.outcomes.get(id)).toEqual(outcome);
});

test.each(ENDINGS)("%s while the link was down is found on reconnecting", async (_name, end, outcome) => {
  const { gateway, host, source, pending, link } = await linked();
  const { id } = await pending();
  await link.stop();
  end(gateway, id);
  await listening(source);
  expect(host.outcomes.get(id)).toEqual({ ...outcome, by: outcome.by && "device c0ffee00" });
});

test("what a crash cancelled, or the gateway forgot, is withdrawn", async () => {
  const { gateway, host, source, pending, link } = await linked();
  const [cancelled, forgotten] = [await pending(), await pending()];
  gateway.forget(forgotten.id);
  gateway.crash();
  await expect(link.ended).rejects.toThrow();
  await listening(source);
  expect(Object.fromEntries(host.outcomes)).toEqual({
    [cancelled.id]: { status: "withdrawn", reason: "the gateway restarted" },
    [forgotten.id]: { status: "withdrawn", reason: "the gateway no longer knows it" },
  });
});

test("a gap in the events is made good", async () => {
  const { gateway, host, pending } = await linked();
  const ended = await pending();
  gateway.dropEvents(2);
  const missed = gateway.raisePlugin({ title: "Send the invoice" });
  gateway.expire(ended.id);
  gateway.emit("tick", { ts: Date.now() });
  await expect.poll(() => host.outcomes.get(ended.id)).toEqual({ status: "expired" });
  expect(host.requests.has(missed)).toBe(true);
});

test("a request that ends with no event is found within 30 seconds, and the others stay open", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  const { gateway, host, pending } = await linked();
  const [ended, open] = [await pending(), await pending()];
  gateway.cancelSilently(ended.id);
  vi.advanceTimersByTime(30_000);
  await expect
    .poll(() => host.outcomes.get(ended.id))
    .toEqual({ status: "withdrawn", reason: "the agent stopped waiting" });
  expect(host.outcomes.has(open.id)).toBe(false);
});

test("an outcome waits for its request to be stored, however slow that is", async () => {
  const { gateway, host, source } = await linked();
  const { raised } = host;
  const stored = Promise.withResolvers();
  host.raised = (request) => stored.promise.then(() => raised(request));
  const id = gateway.raiseExec({ command: "ls" });
  gateway.resolveElsewhere(id, "allow-once");
  // This reply follows both events down the socket.
  await source.submit({ id: "unknown", kind: "exec" }, "deny");
  stored.resolve();
  await expect.poll(() => host.outcomes.get(id)?.status).toBe("allowed");
});

test("what the store rejected is stored once it is back, on the same link", async () => {
  const { gateway, host, pending } = await linked();
  const first = await pending();
  host.away = true;
  gateway.resolveElsewhere(first.id, "allow-once");
  const second = gateway.raiseExec({ command: "ls" });
  await expect.poll(() => host.logged.filter((line) => line.includes("the store is away")).length).toBeGreaterThan(1);
  host.away = false;
  await expect.poll(() => [host.outcomes.get(first.id)?.status, host.requests.has(second)]).toEqual(["allowed", true]);
  expect(gateway.listeners()).toBe(1);
});

test("one request that the store always rejects holds up no other", async () => {
  const { gateway, host, source, pending } = await unlinked();
  const { raised } = host;
  host.raised = (request) => (request.id === "bad" ? Promise.reject(new Error("refused")) : raised(request));
  gateway.raiseExec({ id: "bad", command: "ls" });
  gateway.raiseExec({ id: "good", command: "ls" });
  await listening(source);
  const later = await pending();
  expect([...host.requests.keys()]).toEqual(["good", later.id]);
});

test("a deny event that could not be checked is checked again, never taken at its word", async () => {
  const { gateway, host, pending } = await linked();
  const { id } = await pending();
  gateway.failNext("approval.get");
  gateway.expire(id);
  await expect.poll(() => host.outcomes.get(id)).toEqual({ status: "expired" });
});

test("a malformed event is logged without its contents, and the link carries on", async () => {
  const { gateway, host, pending } = await linked();
  gateway.emit("exec.approval.requested", null);
  gateway.raiseExec({ command: ["curl", "s3cret"] });
  gateway.emit("plugin.approval.resolved", { id: "plugin:1", decision: "s3cret" });
  const { id } = await pending();
  expect([...host.requests.keys()]).toEqual([id]);
  expect([...new Set(host.logged)]).toEqual([
    "Skipped a malformed exec request: payload",
    "Skipped a malformed exec request: request.command",
    "Skipped a malformed plugin outcome: decision",
  ]);
});

test("an outcome whose event was malformed is asked for", async () => {
  const { gateway, host, pending } = await linked();
  const { id } = await pending();
  gateway.forget(id);
  gateway.emit("exec.approval.resolved", { id, decision: "lapsed" });
  await expect.poll(() => host.outcomes.get(id)?.status).toBe("withdrawn");
});

test("whatever happens in whatever order, the host comes to agree with the gateway", async () => {
  const STEPS = ["raise", "raise", "allow", "deny", "cancel", "expire", "lose event", "reconnect", "store", "settle"];
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.constantFrom(...STEPS), fc.nat()), { minLength: 8, maxLength: 24 }),
      async (steps) => {
        const { gateway, host, source, pending, link: first } = await linked();
        const ids = [(await pending()).id];
        let link = first;
        const actions = {
          raise: () => ids.push(gateway.raiseExec({ command: "ls" })),
          allow: (id) => gateway.resolveElsewhere(id, "allow-once"),
          deny: (id) => gateway.resolveElsewhere(id, "deny"),
          cancel: gateway.cancel,
          expire: gateway.expire,
          "lose event": () => gateway.dropEvents(1),
          store: () => Object.assign(host, { away: !host.away }),
          settle: () => source.submit({ id: "unknown", kind: "exec" }, "deny"),
          async reconnect() {
            gateway.drop();
            await link.ended.catch(() => {});
            host.away = false;
            link = await listening(source);
          },
        };
        for (const [step, pick] of steps) await actions[step](ids[pick % ids.length]);
        host.away = false;
        gateway.dropEvents(0);
        gateway.emit("tick", {});

        // A request that came and went unseen needs no record.
        const truth = (id) => gateway.outcome(id).status.replace("cancelled", "withdrawn");
        const agrees = (id) =>
          host.requests.has(id) ? (host.outcomes.get(id)?.status ?? "pending") === truth(id) : truth(id) !== "pending";
        await expect.poll(() => ids.filter((id) => !agrees(id))).toEqual([]);
        await link.stop();
      },
    ),
    { seed: 7, numRuns: 30 },
  );
});

test("an unknown kind of approval is logged once", async () => {
  const { gateway, host, pending } = await linked();
  for (const verb of ["requested", "resolved", "requested"]) gateway.emit(`payment.approval.${verb}`, { id: "p1" });
  await pending();
  expect(host.logged).toEqual([expect.stringContaining("unknown kind payment")]);
});

test("a question that asks for a secret gets no card", async () => {
  const { gateway, host, pending } = await linked();
  const questions = [{ questionId: "key", question: "Your API key?", options: [], isSecret: true }];
  gateway.emit("question.requested", { id: "q1", questions, createdAtMs: 1, expiresAtMs: 2, status: "pending" });
  const { id } = await pending();
  expect([...host.requests.keys()]).toEqual([id]);
  expect(host.logged).toEqual([expect.stringContaining("asks for a secret")]);
});
