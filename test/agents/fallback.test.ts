import { request as forward } from "node:http";
import { expect, test } from "vitest";
import { deadUrl, listen, startDesk } from "./desk.ts";

const FALLS_BACK = { exec: { askFallback: "full" } };

/** Puts a reverse proxy before the server. It forwards every call, and `spoil` may take over the reply. */
async function behindProxy(spoil) {
  const desk = await startDesk(FALLS_BACK);
  const proxy = await listen((call, reply) => {
    const { method, headers, url } = call;
    const upstream = forward(desk.rig.url + url, { method, headers }, (answer) => {
      if (spoil(call, reply, proxy)) answer.resume();
      else answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    });
    call.pipe(upstream.on("error", () => reply.destroy()));
  });
  desk.host.connect(proxy.url);
  return { ...desk, statuses: async () => (await desk.requests()).map(({ status }) => status) };
}

test("a raise that a proxy answers with 504 is repeated under its key, and the one card decides", async () => {
  let spoilt = 0;
  const { host, card, statuses } = await behindProxy((_, reply) => spoilt++ < 4 && reply.writeHead(504).end());
  const running = host.run(["exec", "--", "ls"]);
  await (await card()).press("deny");
  expect(await running).toMatchObject({ code: 126, stdout: "", stderr: expect.stringContaining("It was denied") });
  expect(await statuses()).toEqual(["denied"]);
});

test.each([
  ["answers every call with 504", (_, reply) => reply.writeHead(504).end()],
  ["cuts every reply", (_, reply) => reply.destroy()],
])("behind a proxy that %s, nothing runs and no card stays open", async (_, spoil) => {
  const { host, statuses } = await behindProxy(spoil);
  expect(await host.run(["exec", "--", "ls"], { fastClock: true })).toMatchObject({
    code: 126,
    stdout: "",
    stderr: expect.stringContaining("may have arrived"),
  });
  expect(await statuses()).toEqual(["withdrawn"]);
});

test("a process that is killed before it learns the id leaves no card open", async () => {
  const { host, card, statuses } = await behindProxy(({ url }) => url === "/v1/approvals");
  const { child } = host.spawn(["exec", "--", "ls"]);
  await card();
  child.kill("SIGKILL");
  await expect.poll(statuses).toEqual(["withdrawn"]);
});

test("a card that was posted, and then lost its account, is no reason to fall back", async () => {
  const { host, rig, card } = await startDesk(FALLS_BACK);
  const running = host.run(["exec", "--", "ls"]);
  await card();
  await rig.reload({ channels: { terminal: { enabled: false } } });
  expect(await running).toMatchObject({ code: 126, stdout: "", stderr: expect.stringContaining("may have been seen") });
});

test("a card that is on its way when its account is removed is no reason to fall back", async () => {
  const { host, rig, telegram, requests } = await startDesk(FALLS_BACK);
  telegram.stall("sendMessage");
  const running = host.run(["exec", "--", "ls"]);
  await expect.poll(requests, { timeout: 40_000 }).toHaveLength(1);
  await rig.reload({ channels: { terminal: { enabled: false } } });
  expect(await running).toMatchObject({ code: 126, stdout: "", stderr: expect.stringContaining("may have been seen") });
});

test("a long request whose first part was posted is no reason to fall back", async () => {
  const { host, telegram } = await startDesk(FALLS_BACK);
  telegram.events.once("post", () => telegram.fail("refusal", Number.POSITIVE_INFINITY));
  expect(await host.run(["exec", "--", "ls", "long ".repeat(1000)])).toMatchObject({
    code: 126,
    stderr: expect.stringContaining("may have been seen"),
  });
});

test("a call to a loopback server uses no proxy, whatever the environment says", async () => {
  const { host, card } = await startDesk();
  const proxy = await deadUrl();
  const running = host.run(["exec", "--", "ls"], {
    env: { NODE_USE_ENV_PROXY: "1", HTTP_PROXY: proxy, HTTPS_PROXY: proxy },
  });
  await Promise.race([running, card().then(({ press }) => press("allow-once"))]);
  expect(await running).toMatchObject({ code: 0, stdout: "sub\n" });
});
