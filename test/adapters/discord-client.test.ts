import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { runClient } from "../../adapters/discord/client.ts";
import { runSocket } from "../../adapters/discord/socket.ts";
import { card, connected, permanent, scene } from "../fakes/discord/scene.ts";

function start({ apiRoot, token }, signal, overrides = {}) {
  const options = { rest: { api: apiRoot, retries: 0 }, token, application: { id: "1", flags: 0 }, signal };
  return runClient({
    ...options,
    onInteraction() {},
    connect: () => Promise.reject(new Error("connected")),
    ...overrides,
  });
}

test("the client caches no person, server or channel", async () => {
  const { fake, bot, group, person, post } = await scene();
  const cards = [await post(card, group), await post(card, { to: fake.directChat(bot, person).to })];
  const abort = new AbortController();
  const ready = Promise.withResolvers();
  const interactions = [];
  const ended = start(bot.config, abort.signal, {
    onInteraction: (interaction) => interactions.push(interaction),
    async connect({ gatewayInfo, dispatch }) {
      const socket = { network: {}, token: bot.config.token, cursor: { session: null }, signal: abort.signal };
      await runSocket({ ...socket, gateway: await gatewayInfo(false), onReady: ready.resolve, onEvent: dispatch });
    },
  });
  await ready.promise;
  for (const { seen } of cards) await fake.press(person, seen, "deny");
  await expect.poll(() => interactions).toHaveLength(2);

  const { users, guilds, channels } = interactions[0].client;
  expect([users, guilds, channels].map(({ cache }) => cache.size)).toEqual([0, 0, 0]);
  abort.abort();
  await ended;
});

test("a token that is refused when the client starts is named as the cause", async () => {
  const { fake, bot } = await scene();
  fake.revoke(bot);
  await expect(start(bot.config, new AbortController().signal)).rejects.toMatchObject(permanent("bad-token"));
});

test("stopping does not wait for the gateway's address", async () => {
  const silent = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => silent.close().closeAllConnections());
  await once(silent, "listening");
  const abort = new AbortController();
  const ended = start({ apiRoot: `http://127.0.0.1:${silent.address().port}`, token: "token" }, abort.signal);
  await once(silent, "request");
  abort.abort();
  await expect(ended).rejects.toMatchObject({ fault: { kind: "transient" } });
});

test("an interaction that the SDK cannot read is logged, and the next one counts", async () => {
  const { fake, account, host, person, seen } = await connected();
  fake.gateway.deliver(account, { id: "1", type: 3 });
  await fake.press(person, seen, "deny");
  await expect.poll(() => host.events).toMatchObject([{ token: "deny-token" }]);
  expect(JSON.stringify(host.logged)).toContain("An event could not be read");
});
