import { once } from "node:events";
import { createServer } from "node:net";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { loginDelayMs } from "../../adapters/discord/gateway.ts";
import { connected, permanent, scene } from "../fakes/discord/scene.ts";
import { listening } from "./host.ts";

test.each([
  ["a dropped socket", (gateway) => gateway.drop()],
  ["a request to reconnect", (gateway) => gateway.askToReconnect()],
  ["close code 4000", (gateway) => gateway.closeWith(4000)],
])("after %s it resumes with no login, and misses no press", async (_, interrupt) => {
  const { fake, account, host, link, person, seen } = await connected();
  interrupt(fake.gateway);
  await expect.poll(() => link.interruptions).toHaveLength(1);
  await fake.press(person, seen, "deny");
  await expect.poll(() => host.events).toMatchObject([{ token: "deny-token" }]);
  expect(account.logins).toHaveLength(1);
});

test("a socket that stops answering heartbeats is replaced", async () => {
  const { fake, account, connection } = await scene();
  Object.assign(fake.gateway.settings, { heartbeatMs: 100, acks: false });
  const link = await listening(connection);
  await expect.poll(() => link.interruptions.length).toBeGreaterThan(1);
  expect(account.logins).toHaveLength(1);
});

test("a restart resumes, and replays the answer that was not yet stored and the one given meanwhile", async () => {
  const { fake, account, host, link, open, person, seen } = await connected();
  await fake.press(person, seen, "allow-always");
  await expect.poll(() => JSON.parse([...host.stored.values()][0]).sequence).toBe(2);
  const { receive } = host;
  const stalled = Promise.withResolvers();
  host.receive = () => new Promise(() => stalled.resolve());
  await fake.press(person, seen, "allow-once");
  await stalled.promise;
  await link.stop();
  await fake.press(person, seen, "deny");

  host.receive = receive;
  await listening(await open());
  await expect.poll(() => host.events.map(({ token }) => token)).toEqual(["always-token", "once-token", "deny-token"]);
  expect(account.logins).toHaveLength(1);
});

test("a session that Discord has forgotten is replaced, no sooner than 5 s after the last login", async () => {
  const { fake, account, connection } = await scene();
  const startedAt = Date.now();
  await listening(connection);
  fake.gateway.expireSessions();
  fake.dropConnections();
  await expect.poll(() => account.logins).toHaveLength(2);
  expect(account.logins[1] - startedAt).toBeGreaterThanOrEqual(5000);
});

test("a stored session whose server is gone is replaced", async () => {
  const { fake, account, connection, open } = await scene();
  const gone = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void gone.close());
  await once(gone, "listening");
  fake.gateway.settings.resumeUrl = `ws://127.0.0.1:${gone.address().port}`;
  await (await listening(connection)).stop();
  await listening(await open());
  expect(account.logins).toHaveLength(2);
});

test("stopping ends a socket that is still connecting", async () => {
  const { fake, connection } = await scene();
  const silent = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void silent.close());
  await once(silent, "listening");
  fake.gateway.settings.resumeUrl = `ws://127.0.0.1:${silent.address().port}`;
  const link = await listening(connection);
  fake.dropConnections();
  const [socket] = await once(silent, "connection");
  socket.on("error", () => {}).resume();
  await link.stop();
  await expect(link.ended).resolves.toBeUndefined();
  await expect.poll(() => socket.closed).toBe(true);
});

test.each([
  [4004, permanent("bad-token")],
  [4014, permanent("intents-refused")],
  [4000, { fault: { kind: "transient" } }],
])("close code %i at login is reported, and not retried here", async (loginCloseCode, error) => {
  const { fake, account, connection } = await scene();
  fake.gateway.settings.loginCloseCode = loginCloseCode;
  await expect(listening(connection)).rejects.toMatchObject(error);
  expect(account.logins).toHaveLength(1);
});

test("with few logins left it says so and waits", async () => {
  const { account, connection } = await scene();
  account.loginLimit.remaining = 3;
  const abort = new AbortController();
  const interrupted = Promise.withResolvers();
  const ended = connection.listen({ signal: abort.signal, ready() {}, interrupted: interrupted.resolve });
  expect((await interrupted.promise).message).toContain("3 of today's 1000 Discord logins are left");
  abort.abort();
  await ended;
  expect(account.logins).toEqual([]);
});

test("a day of failing logins never uses the last one", () => {
  const day = fc.property(fc.integer({ min: 1, max: 1000 }), fc.integer({ min: 0, max: 200_000 }), (left, gapMs) => {
    const limit = { total: 1000, remaining: left, reset_after: 86_400_000 };
    for (;;) {
      limit.reset_after -= loginDelayMs(limit);
      if (limit.reset_after <= 0) return;
      expect(--limit.remaining).toBeGreaterThan(0);
      limit.reset_after = Math.max(0, limit.reset_after - gapMs);
    }
  });
  fc.assert(day, { seed: 14, examples: [[1000, 0]] });
});
