import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openGateway } from "../../src/sources/openclaw/source.ts";
import { listening } from "../adapters/host.ts";
import { sourceHost } from "../openclaw/host.ts";
import { startGateway } from "./gateway.ts";

let gateway: Awaited<ReturnType<typeof startGateway>>;
beforeAll(async () => {
  gateway = await startGateway();
});
afterAll(() => gateway?.stop());

async function linked() {
  const host = sourceHost();
  const source = openGateway(gateway.config, host);
  const link = await listening(source);
  /** Raises an exec request, and gives it once the host has it. */
  async function pending(params = {}) {
    const raised = await gateway.raiseExec({ command: "make deploy", ...params });
    await expect.poll(() => host.requests.has(raised.id)).toBe(true);
    return { ...raised, kind: "exec" };
  }
  return { host, source, link, pending };
}

async function otherSurface() {
  const surface = await gateway.surface("Control UI");
  onTestFinished(() => surface.stopAndWait());
  return surface;
}

test("an exec request arrives whole and redacted, and an allow reaches the agent", async () => {
  const { host, source, pending } = await linked();
  const secret = "sk-0123456789abcdefghijklmnopqrstuvwxyz";
  const request = await pending({
    command: `python3 -c 'print(1)' --token ${secret}`,
    commandArgv: ["python3", "-c", "print(1)", "--token", secret],
    env: { DEPLOY_KEY: secret },
    cwd: "/srv/app",
    host: "gateway",
    ask: "always",
    agentId: "main",
    turnSourceChannel: "telegram",
    turnSourceTo: "telegram:-1001234567890:topic:77",
    turnSourceThreadId: 77,
  });
  const stored = host.requests.get(request.id);
  expect(stored.request).toEqual({
    kind: "exec",
    command: expect.stringContaining("python3 -c 'print(1)' --token"),
    cwd: "/srv/app",
    host: "gateway",
    agentId: "main",
    allowedDecisions: ["allow-once", "deny"],
    findings: expect.objectContaining({ mustAsk: "ask-always" }),
    warnings: ["Contains inline-eval: python3 -c", expect.stringContaining("Sets DEPLOY_KEY")],
    origin: { channel: "telegram", to: "telegram:-1001234567890:topic:77", threadId: "77" },
  });
  expect(JSON.stringify(stored)).not.toContain(secret);

  await expect(source.submit(request, "allow-always")).rejects.toMatchObject({ code: "not-on-offer" });
  const outcome = { status: "allowed", decision: "allow-once" };
  expect(await source.submit(request, "allow-once")).toEqual(outcome);
  expect(await request.decision()).toBe("allow-once");
  await expect.poll(() => host.outcomes.get(request.id)).toEqual(outcome);
});

test("a command that the gateway alters is left to a person, and a plain one is not", async () => {
  const { host, source, pending } = await linked();
  async function mustAsk(command) {
    const request = await pending({ command });
    // Later tests share the gateway, and list what is open.
    await source.submit(request, "deny");
    return host.requests.get(request.id).request.findings?.mustAsk;
  }
  expect(await mustAsk("go test ./x")).toBeUndefined();
  for (const command of ["go test\ngit push", "go test --token abc", "go test --token sk-0123456789abcdefghijklmnopq"])
    expect(await mustAsk(command), command).toBe("needs-person");
});

test("a plugin request arrives, and a deny reaches the agent", async () => {
  const { host, source } = await linked();
  const fields = { title: "Pay the invoice", description: "Number 1042", severity: "critical", pluginId: "billing" };
  const scope = { kind: "payment", amount: "49.99", currency: "EUR", target: "Stripe" };
  const { id, decision } = await gateway.raisePlugin({ ...fields, scope });
  await expect
    .poll(() => host.requests.get(id)?.request)
    .toMatchObject({ ...fields, warnings: ["Pays 49.99 EUR to Stripe"] });

  const outcome = { status: "denied", decision: "deny" };
  expect(await source.submit({ id, kind: "plugin" }, "deny")).toEqual(outcome);
  expect(await decision()).toBe("deny");
  await expect.poll(() => host.outcomes.get(id)).toEqual(outcome);
});

test("expiry is not mistaken for a deny, and a late allow changes nothing", async () => {
  const { host, source, pending } = await linked();
  const request = await pending({ timeoutMs: 3000 });
  expect(await request.decision()).toBeNull();
  await expect.poll(() => host.outcomes.get(request.id)).toEqual({ status: "expired" });
  expect(await source.submit(request, "allow-once")).toEqual({ status: "expired" });
});

test("an answer on OpenClaw's own surface wins, under that surface's name", async () => {
  const { host, source, pending } = await linked();
  const request = await pending();
  await (await otherSurface()).request("approval.resolve", { id: request.id, kind: "exec", decision: "deny" });
  expect(await source.submit(request, "allow-once")).toMatchObject({ status: "denied" });
  await expect
    .poll(() => host.outcomes.get(request.id))
    .toEqual({ status: "denied", decision: "deny", by: "Control UI" });
});

test("what was raised and what ended while the link was down is caught up on", async () => {
  const { host, source, link, pending } = await linked();
  const surface = await otherSurface();
  const ended = await pending();
  await link.stop();
  await surface.request("approval.resolve", { id: ended.id, kind: "exec", decision: "allow-once" });
  const exec = await gateway.raiseExec({ command: "ls" });
  const plugin = await gateway.raisePlugin({ title: "Send", description: "A reminder" });

  await listening(source);
  expect(host.outcomes.get(ended.id)).toMatchObject({ status: "allowed", by: expect.any(String) });
  const open = await host.unconfirmed();
  expect(open).toEqual([
    { id: exec.id, kind: "exec" },
    { id: plugin.id, kind: "plugin" },
  ]);
  for (const ref of open)
    expect(await source.submit(ref, "allow-always")).toEqual({ status: "allowed", decision: "allow-always" });
});

test("an approval that the gateway does not know is withdrawn", async () => {
  const { source } = await linked();
  expect((await source.submit({ id: "never-raised", kind: "exec" }, "allow-once")).status).toBe("withdrawn");
});

test("a wrong token is a permanent failure", async () => {
  const source = openGateway({ url: gateway.url, token: "not-the-token" }, sourceHost());
  await expect(source.identify()).rejects.toMatchObject({ code: "bad-token", fault: { kind: "permanent" } });
});

test("a remote device pairs by the command in the fix, and needs no shared token until it is removed", async () => {
  const host = sourceHost();
  const source = openGateway({ url: gateway.remoteUrl, token: gateway.token }, host);
  const { code, fault } = await listening(source).catch((error) => error);
  expect(code).toBe("pairing-required");
  await expect(source.identify()).rejects.toMatchObject({ fault });
  await gateway.cli(...fault.mend.split("run: openclaw ")[1].split(" "));
  expect(await source.identify()).toContain("OpenClaw 2026.9.6");

  const tokenless = openGateway({ url: gateway.remoteUrl }, host);
  const link = await listening(tokenless);
  // Neither kind of second connection may end the first, or replace its token.
  await source.identify();
  await tokenless.identify();
  const { id, decision } = await gateway.raiseExec({ command: "ls" });
  await expect.poll(() => host.requests.has(id)).toBe(true);
  await tokenless.submit({ id, kind: "exec" }, "allow-once");
  expect(await decision()).toBe("allow-once");

  const { paired } = JSON.parse(await gateway.cli("devices", "list", "--json"));
  await gateway.cli("devices", "remove", paired.find(({ displayName }) => /^Countersign/.test(displayName)).deviceId);
  await expect(link.ended).rejects.toThrow("device removed");
  await expect(tokenless.identify()).rejects.toMatchObject({ code: "bad-token" });
});

test("a gateway that is shutting down takes answers, and what its crash cancels is withdrawn", async () => {
  const { host, source, link, pending } = await linked();
  const [denied, allowed, cancelled] = [await pending(), await pending(), await pending()];
  gateway.terminate();
  await expect.poll(() => source.identify().catch((error) => error.message)).toContain("HTTP 503");
  expect(await source.submit(denied, "deny")).toEqual({ status: "denied", decision: "deny" });
  expect(await source.submit(allowed, "allow-once")).toEqual({ status: "allowed", decision: "allow-once" });

  await gateway.restart();
  await expect(link.ended).rejects.toMatchObject({ fault: { kind: "transient" } });
  await listening(source);
  expect([denied, allowed, cancelled].map(({ id }) => host.outcomes.get(id))).toEqual([
    { status: "denied", decision: "deny" },
    { status: "allowed", decision: "allow-once" },
    { status: "withdrawn", reason: "the gateway restarted" },
  ]);
});
