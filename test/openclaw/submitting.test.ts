import { expect, test } from "vitest";
import { openGateway } from "../../src/sources/openclaw/source.ts";
import { listening } from "../adapters/host.ts";
import { sourceHost } from "./host.ts";
import { linked, unlinked } from "./linked.ts";

test.each([
  ["allow-once", "allowed"],
  ["allow-always", "allowed"],
  ["deny", "denied"],
])("%s is submitted with nothing but the id and kind, and credited to nobody else", async (decision, status) => {
  const { gateway, host, source, pending } = await linked();
  const ref = await pending();
  expect(await source.submit({ ...ref, shortId: "k7m2p9xq" }, decision)).toEqual({ status, decision });
  expect(gateway.resolves()).toEqual([{ ...ref, decision }]);
  await expect.poll(() => host.outcomes.get(ref.id)).toEqual({ status, decision });
});

test.each([
  ["a decision that is not on offer", "exec", "allow-always"],
  ["the wrong kind", "plugin", "allow-once"],
])("%s never reaches the gateway, which would deny the request", async (_name, kind, decision) => {
  const { gateway, source, pending } = await linked();
  const allowedDecisions = ["allow-once", "deny"];
  const seen = await pending({ allowedDecisions });
  gateway.dropEvents(1);
  const unseen = gateway.raiseExec({ command: "ls", allowedDecisions });
  for (const id of [seen.id, unseen]) {
    await expect(source.submit({ id, kind }, decision)).rejects.toMatchObject({ code: "not-on-offer" });
  }
  expect(gateway.resolves()).toEqual([]);
});

test.each([
  ["another answer", (gateway, id) => gateway.resolveElsewhere(id, "deny"), { status: "denied", by: "Control UI" }],
  [
    "the same answer from elsewhere",
    (gateway, id) => gateway.resolveElsewhere(id, "allow-once"),
    { status: "allowed", by: "device c0ffee00" },
  ],
  ["a withdrawal", (gateway, id) => gateway.cancel(id), { status: "withdrawn" }],
  ["expiry", (gateway, id) => gateway.expire(id), { status: "expired" }],
  ["the loss of the record", (gateway, id) => gateway.forget(id), { status: "withdrawn" }],
])("an allow that comes just after %s gets the gateway's outcome", async (_name, end, outcome) => {
  const { gateway, source, pending } = await linked();
  const ref = await pending();
  end(gateway, ref.id);
  expect(await source.submit(ref, "allow-once")).toMatchObject(outcome);
});

test("an answer whose reply was lost is known as ours on the next link", async () => {
  const { gateway, host, source, pending, link } = await linked();
  const ref = await pending();
  gateway.loseReply();
  await expect(source.submit(ref, "allow-once")).rejects.toMatchObject({ fault: { kind: "transient" } });
  await expect(link.ended).rejects.toThrow();

  await listening(source);
  const outcome = { status: "allowed", decision: "allow-once" };
  expect(host.outcomes.get(ref.id)).toEqual(outcome);
  expect(await source.submit(ref, "allow-once")).toEqual(outcome);
});

test("an answer through a second Countersign is credited to that one", async () => {
  const { gateway, host, pending } = await linked();
  const other = openGateway(gateway.config, sourceHost());
  await listening(other);
  const ref = await pending();
  await other.submit(ref, "allow-once");
  await expect.poll(() => host.outcomes.get(ref.id)?.by).toMatch(/^Countersign [0-9a-f]{8}$/);
});

test("with no link, submitting is a transient failure", async () => {
  const { gateway, source } = await unlinked();
  const id = gateway.raiseExec({ command: "ls" });
  await expect(source.submit({ id, kind: "exec" }, "deny")).rejects.toMatchObject({ fault: { kind: "transient" } });
});

test("while the link is refused, submitting fails with that same fix", async () => {
  const { gateway, source } = await unlinked({ token: "wrong" });
  const { fault } = await listening(source).catch((error) => error);
  const id = gateway.raiseExec({ command: "ls" });
  await expect(source.submit({ id, kind: "exec" }, "deny")).rejects.toMatchObject({ code: "bad-token", fault });
});

test("a gateway that is shutting down still gets every answer", async () => {
  const { gateway, host, source, pending } = await linked();
  const [first, second] = [await pending(), await pending()];
  gateway.drain();
  expect(await source.submit(first, "deny")).toEqual({ status: "denied", decision: "deny" });
  await expect.poll(() => host.logged.join("\n")).toContain(".list unavailable");
  expect(await source.submit(second, "allow-once")).toEqual({ status: "allowed", decision: "allow-once" });
});

test("the admin scope is used only to list, look up and resolve", async () => {
  const { gateway, host, source, pending } = await linked();
  const ref = await pending();
  await source.submit(ref, "deny");
  await source.identify();
  await expect.poll(() => host.outcomes.size).toBe(1);
  expect(new Set(gateway.calls.map(({ method }) => method))).toEqual(
    new Set([
      "exec.approval.list",
      "plugin.approval.list",
      "openclaw.approval.list",
      "question.list",
      "node.list",
      "approval.get",
      "approval.resolve",
    ]),
  );
});
