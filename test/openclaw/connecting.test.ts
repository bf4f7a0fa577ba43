import { spawnSync } from "node:child_process";
import { inspect } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { openGateway } from "../../src/sources/openclaw/source.ts";
import { listening } from "../adapters/host.ts";
import { linked, unlinked } from "./linked.ts";

const failure = (source) =>
  listening(source).then(
    () => expect.unreachable("it connected"),
    (error) => error,
  );

test("an unpaired device is told the exact command, and connects once that has been run", async () => {
  const { gateway, source } = await unlinked();
  gateway.requirePairing();
  const errors = [await failure(source), await failure(source)];

  const [requestId, ...others] = gateway.pairingRequests();
  expect(others).toEqual([]);
  for (const error of errors) {
    expect(error).toMatchObject({ code: "pairing-required", message: expect.stringContaining(requestId) });
    expect(error.fault).toEqual({
      kind: "permanent",
      mend: `On the gateway's host, run: openclaw devices approve ${requestId}`,
    });
  }

  gateway.approvePairing(requestId);
  await listening(source);
  expect(gateway.listeners()).toBe(1);
});

async function paired() {
  const { gateway, host, source } = await unlinked();
  gateway.requirePairing();
  await failure(source);
  gateway.approvePairing(gateway.pairingRequests()[0]);
  await source.identify();
  return { gateway, host, tokenless: openGateway({ url: gateway.url }, host) };
}

test("a paired device needs only its stored state, not the shared token", async () => {
  const { gateway, tokenless } = await paired();
  await listening(tokenless);
  expect(gateway.listeners()).toBe(1);
});

test("a revoked device token is forgotten, the key is kept, and the fix names the token", async () => {
  const { gateway, host, tokenless } = await paired();
  gateway.removeDevices();
  expect(await failure(tokenless)).toMatchObject({
    code: "bad-token",
    fault: { mend: expect.stringContaining("gateway.auth.token") },
  });
  expect([...host.stored.keys()]).toEqual(["device-key"]);
});

test("a first listen and identify at the same moment ask to pair one device", async () => {
  const { gateway, source } = await unlinked();
  gateway.requirePairing();
  await Promise.allSettled([listening(source), source.identify()]);
  expect(gateway.pairingRequests()).toHaveLength(1);
});

test("a key that could not be stored is never offered for pairing", async () => {
  const { gateway, host, source } = await unlinked();
  gateway.requirePairing();
  host.state.set = () => Promise.reject(new Error("the store is away"));
  expect((await failure(source)).message).toBe("the store is away");
  expect(gateway.pairingRequests()).toEqual([]);
});

test.each([
  ["wrong", "not-the-gateway-token", /refused the token/],
  ["missing", undefined, /none is set/],
])("a %s token is a permanent failure that shows no secret", async (_name, token, cause) => {
  const { gateway, host, source } = await unlinked({ token });
  const error = await failure(source);
  expect(error).toMatchObject({
    code: "bad-token",
    message: expect.stringMatching(cause),
    fault: { kind: "permanent" },
  });
  expect(inspect([error, host.logged])).not.toMatch(/not-the-gateway-token|PRIVATE KEY/);
  await expect.poll(gateway.connections).toBe(0);
});

test.each([[[]], [["operator.approvals"]]])(
  "a hello that grants %j is a failure, not a silent link",
  async (scopes) => {
    const { gateway, source } = await unlinked();
    gateway.grantScopes(scopes);
    const expected = { code: "missing-scope", message: expect.stringContaining("operator.admin") };
    expect(await failure(source)).toMatchObject(expected);
    await expect(source.identify()).rejects.toMatchObject(expected);
    await expect.poll(gateway.connections).toBe(0);
  },
);

test.each([
  [503, "transient"],
  [429, "transient"],
  [404, "permanent"],
])("HTTP %i at the gateway's address is a %s failure", async (status, kind) => {
  const { gateway, source } = await unlinked();
  gateway.refuse(status);
  expect(await failure(source)).toMatchObject({ message: expect.stringContaining(`HTTP ${status}`), fault: { kind } });
});

test("a gateway that is not running is a transient failure", async () => {
  const { gateway, source } = await unlinked();
  await gateway.close();
  expect(await failure(source)).toMatchObject({
    message: expect.stringContaining("ECONNREFUSED"),
    fault: { kind: "transient" },
  });
});

test("the token is not sent in the clear to a name that is not known to be private", async () => {
  const { gateway, host } = await unlinked();
  // The client takes this name for a public one, though it could only ever lead to the fake.
  const source = openGateway({ ...gateway.config, url: gateway.url.replace("127.0.0.1", "gateway.localhost") }, host);
  expect(await failure(source)).toMatchObject({
    code: "insecure-url",
    fault: { mend: expect.stringContaining("wss://") },
  });
});

test("a cut connection ends listen with a transient failure", async () => {
  const { gateway, link } = await linked();
  gateway.drop();
  await expect(link.ended).rejects.toMatchObject({ fault: { kind: "transient" } });
});

test("a call that is never answered ends the link", async () => {
  const { gateway, source, pending, link } = await linked();
  const ref = await pending();
  gateway.ignoreNext("approval.resolve");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const failures = Promise.allSettled([source.submit(ref, "deny"), link.ended]);
  await vi.advanceTimersByTimeAsync(15_000);
  const timedOut = { reason: { message: expect.stringContaining("timeout"), fault: { kind: "transient" } } };
  expect(await failures).toMatchObject([timedOut, timedOut]);
});

test("identify names the gateway and leaves a running link alone", async () => {
  const { gateway, source, pending } = await linked();
  expect(await source.identify()).toMatch(/^OpenClaw 2026\.9\.6, with operator\.admin as "Countersign [0-9a-f]{8}"$/);
  await expect.poll(gateway.connections).toBe(1);
  expect(await source.submit(await pending(), "allow-once")).toEqual({ status: "allowed", decision: "allow-once" });
});

test.each(["connect", "exec.approval.list"])("an abort while %s is unanswered resolves listen", async (method) => {
  const { gateway, source } = await unlinked();
  gateway.ignoreNext(method);
  const abort = new AbortController();
  const ready = vi.fn();
  const ended = source.listen({ signal: abort.signal, ready });
  await expect.poll(method === "connect" ? gateway.connections : gateway.listeners).toBe(1);
  abort.abort();
  await ended;
  expect(ready).not.toHaveBeenCalled();
  await expect.poll(gateway.connections).toBe(0);
});

test("an abort does not wait for a store that hangs", async () => {
  const { gateway, host, link } = await linked();
  host.raised = vi.fn(() => new Promise(() => {}));
  gateway.raiseExec({ command: "ls" });
  await expect.poll(() => host.raised).toHaveBeenCalled();
  await link.stop();
  await expect(link.ended).resolves.toBeUndefined();
});

test("after an abort, even with a retry due, no timer or socket is left", () => {
  const program = `
    import { setImmediate as turn } from "node:timers/promises";
    import { openGateway } from "${import.meta.resolve("../../src/sources/openclaw/source.ts")}";
    import { startFakeGateway } from "${import.meta.resolve("../fakes/gateway.ts")}";
    const gateway = await startFakeGateway();
    gateway.raiseExec({ command: "ls" });
    const abort = new AbortController();
    const host = {
      state: { get: async () => undefined, set: async () => {} },
      log: { warn() {} },
      raised: () => Promise.reject(new Error("the store is away")),
      unconfirmed: async () => [],
      running: async () => [],
    };
    await openGateway(gateway.config, host).listen({ signal: abort.signal, ready: () => abort.abort() });
    console.log(process.getActiveResourcesInfo().filter((name) => name === "Timeout").length);
    while (gateway.connections() > 0) await turn();
    await gateway.close();`;
  const run = spawnSync(process.execPath, ["--input-type=module", "--eval", program], {
    encoding: "utf8",
    timeout: 50_000,
  });
  expect(run).toMatchObject({ status: 0, stdout: "0\n" });
});
