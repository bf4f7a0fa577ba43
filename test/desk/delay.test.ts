import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { z } from "../../src/channel/index.ts";
import { parseTarget } from "../../src/config/config.ts";
import { liftsDelay } from "../../src/core/access/away.ts";
import { route } from "../../src/core/routing/route.ts";
import { configure } from "../../src/platforms.ts";
import { isList, SLOW_PACING } from "../lists/burst.ts";
import { runCli } from "../process.ts";
import { scratchFolder, TOKENS } from "../rig.ts";
import { DELAY_MS, startDelayed } from "./scene.ts";

test("a burst that is answered at the desk sends nothing: no card, open or closed, and no list", async () => {
  const { rig, config, fake, lead, oncall, dm, flush } = await startDelayed();
  const pacing = { direct: [{ count: 1, perMs: 500 }] };
  await rig.reload({ channels: { telegram: { ...config.channels.telegram, pacing } } });
  const records = await Promise.all(Array.from({ length: 30 }, () => rig.raise()));
  await rig.restart();
  const shown = await flush(dm(lead));
  await Promise.all(
    records.map(({ id }) => rig.agent.reportRun(id, { state: "finished", exitCode: 0, allowedIn: "terminal" })),
  );
  await rig.skip(DELAY_MS);

  const states = (await rig.ops.list()).items.flatMap(({ shortId, deliveries }) =>
    shortId === shown ? [] : deliveries,
  );
  expect(states.map(({ state }) => state)).toEqual(Array(60).fill("skipped"));
  expect(fake.messages(dm(lead)).filter(({ text }) => !text.includes(shown))).toEqual([]);
  expect(fake.messages(dm(oncall))).toEqual([]);
});

test("a delayed request stays pending through a restart, and its cards come once the delay has ended", async () => {
  const { rig, lead, oncall, dm, seen, card, press, flush } = await startDelayed();
  const record = await rig.raise();
  expect(Date.parse(record.deliveries[0].delayedUntil) - Date.parse(record.createdAt)).toBe(DELAY_MS);
  await rig.restart();
  await flush(dm(lead));
  expect(seen(dm(lead), record)).toEqual([]);

  await rig.skip(DELAY_MS);
  await card(dm(oncall), record);
  await press(lead, await card(dm(lead), record), "allow-once");
  expect(await rig.status(record)).toBe("allowed");
});

test("a delayed burst becomes a list, and after a restart every request in it still gets its card", async () => {
  const { rig, config, fake, lead, dm } = await startDelayed();
  await rig.reload({ channels: { telegram: { ...config.channels.telegram, pacing: SLOW_PACING } } });
  const records = await Promise.all(Array.from({ length: 30 }, () => rig.raise()));
  await rig.skip(DELAY_MS);
  await expect.poll(() => fake.messages(dm(lead)).some(isList)).toBe(true);
  await rig.reload(config);
  await rig.restart();

  const unanswered = new Set(records.map(({ shortId }) => shortId));
  async function answerOpenCards() {
    const cards = fake.messages(dm(lead)).filter(({ offers }) => offers.length > 0);
    for (const shortId of unanswered) {
      if (!cards.some(({ text }) => text.includes(shortId))) continue;
      await rig.ops.decide(shortId, "deny");
      unanswered.delete(shortId);
    }
    return unanswered.size;
  }
  await expect.poll(answerOpenCards).toBe(0);
});

test("a delay takes at most half of a request's life", async () => {
  const { rig, lead, dm, card } = await startDelayed();
  const record = await rig.raise({ timeoutMs: 120_000 });
  expect(Date.parse(record.deliveries[0].delayedUntil) - Date.parse(record.createdAt)).toBe(60_000);
  await rig.skip(60_000);
  await card(dm(lead), record);
});

test("/pending lists a delayed request, and /show brings only the asker's card, once", async () => {
  const { rig, lead, oncall, dm, seen, say, card, delayed } = await startDelayed();
  const record = await rig.raise();
  expect(await say(lead, dm(lead), "/pending")).toContain(record.shortId);
  await say(lead, dm(lead), `/show ${record.shortId}`);
  await card(dm(lead), record);
  expect(await delayed(record)).toEqual([String(oncall.id)]);

  await rig.skip(DELAY_MS);
  await rig.delivered(record);
  expect(seen(dm(lead), record).filter(({ offers }) => offers.length > 0)).toHaveLength(1);
});

test("a reminder skips a delayed card, and an escalation ends the delay", async () => {
  const { rig, lead, group, dm, card, delayed } = await startDelayed(({ group }) => ({
    rules: [
      { name: "urgent", remindAfter: "1m", escalate: [{ after: "2m", targets: [{ channel: "telegram", ...group }] }] },
    ],
  }));
  const record = await rig.raise();
  await rig.skip(60_000);
  await expect
    .poll(async () => (await rig.timeline(record)).at(-1))
    .toMatchObject({ type: "reminded", detail: { cards: 0 } });
  expect(await delayed(record)).toHaveLength(2);

  await rig.skip(60_000);
  await card(group, record);
  await card(dm(lead), record);
});

test("countersign away sends what is waiting and what follows, through a restart, until back", async () => {
  const { rig, lead, oncall, dm, card, delayed } = await startDelayed();
  const cli = (token, ...args) => runCli(args, { stateDir: rig.stateDir, env: { COUNTERSIGN_TOKEN: token } });
  const waiting = await rig.raise();
  await expect(rig.agent.away()).rejects.toThrow("scope approvals");
  expect((await cli(TOKENS.ops, "away")).stdout).toMatch(/^Away: everyone\..*on their way: 2\n$/s);
  await card(dm(lead), waiting);
  await rig.restart();
  await card(dm(oncall), await rig.raise());

  await expect(rig.agent.back()).rejects.toThrow("scope approvals");
  expect((await cli(TOKENS.ops, "back")).stdout).toContain("Nobody is away");
  expect(await delayed(await rig.raise())).toHaveLength(2);
  expect((await cli(TOKENS.ops, "audit", "--type", "away", "back")).stdout).toMatch(
    /away.*token:ops.*\n.*back.*token:ops/,
  );
});

test("/away lifts an approver's own cards and no other's, and a stranger's lifts nothing", async () => {
  const { rig, config, channels, lead, oncall, stranger, group, dm, say, card, delayed } = await startDelayed();
  const record = await rig.raise();
  expect(await say(stranger, dm(stranger), "/away")).toContain("not an approver");
  expect(await say(lead, dm(lead), "/away 2h")).toContain("Nothing was changed");
  expect(await delayed(record)).toHaveLength(2);

  expect(await say(lead, group, "/Away")).toContain("1 delayed card is on its way");
  await card(dm(lead), record);
  expect(await say(oncall, group, "/back")).toContain("not marked as away");
  expect(await delayed(await rig.raise())).toEqual([String(oncall.id)]);

  await rig.reload({ channels: channels([oncall]) });
  expect(await rig.ops.whoIsAway()).toEqual({ items: [] });
  await rig.reload(config);
  expect(await say(lead, group, "/back")).toContain("wait for their delay again");
  expect(await delayed(await rig.raise())).toHaveLength(2);
  expect(await say(stranger, group, "/help")).toMatch(/\/away\n.*\n\/back\n/);
});

test("someone who may answer only in a request's own chat lifts the delay only there", async () => {
  const config = await configure(
    {
      path: "test",
      content: { channels: { slack: { botToken: "xoxb-1", appToken: "xapp-1", allowFrom: ["U0000000A"] } } },
    },
    {},
  );
  const away = { channel: "slack", accountId: "default", id: "U0000000A", via: "command" };
  const approval = { kind: "exec", rule: null, request: { origin: { channel: "slack", to: "channel:C0000000A" } } };
  const lifts = (to) => liftsDelay(config, away, approval, parseTarget(config.accounts[0], to));
  expect(["channel:C0000000A", "channel:C0000000B", "user:U0000000A"].map(lifts)).toEqual([true, false, false]);
});

test("a request that is routed again, since its account was renamed, keeps its delay", async () => {
  const { rig, config, lead, dm, card } = await startDelayed();
  const { id, deliveries } = await rig.raise();
  await rig.reload({ channels: { telegram: { accounts: { renamed: config.channels.telegram } } } });
  await expect
    .poll(async () => (await rig.ops.get(id)).deliveries[2])
    .toMatchObject({ accountId: "renamed", delayedUntil: deliveries[0].delayedUntil });
  await rig.skip(DELAY_MS);
  await card(dm(lead), await rig.ops.get(id));
});

const account = { botToken: "1:unused", delay: "30s", execApprovals: { approvers: ["1", "2"] } };
const forwarding = (delay) => ({
  exec: { enabled: true, mode: "targets", delay, targets: ["1", "-5"].map((to) => ({ channel: "telegram", to })) },
});
const load = (content, options = {}) => configure({ path: "test", content }, options);

test.for([
  [undefined, { 1: 30_000, 2: 30_000, "-5": 30_000 }],
  ["2m", { 1: 30_000, 2: 30_000, "-5": 120_000 }],
  ["10 s", { 1: 10_000, 2: 30_000, "-5": 10_000 }],
  ["0s", { 1: 0, 2: 30_000, "-5": 0 }],
])(
  "a route's delay of %s replaces the account's, and of two routes to one chat the shorter holds",
  async ([delay, expected]) => {
    const config = await load({ channels: { telegram: account }, approvals: forwarding(delay) });
    const { destinations } = route(config, { kind: "exec", command: "ls" });
    expect(Object.fromEntries(destinations.map(({ to, delay }) => [to, delay?.ms ?? 0]))).toEqual(expected);
  },
);

test.for([30, "30", "-5s", "soon", "50%"])("a delay of %j is a mistake that names its key", async (delay) => {
  await expect(load({ channels: { telegram: { ...account, delay } } })).rejects.toThrow(
    /channels\.telegram\.delay.*"30s"/,
  );
});

test("a delay that an account inherits is named by the key where it is written", async () => {
  const { botToken, ...inherited } = account;
  const config = await load({ channels: { telegram: { ...inherited, accounts: { ops: { botToken } } } } });
  expect(route(config, { kind: "exec", command: "ls" }).destinations[0].delay.key).toBe("channels.telegram.delay");
});

test("an adapter that has a key named delay keeps it", async () => {
  const adapter = { ...telegram, name: "acme", config: telegram.config.extend({ delay: z.number() }) };
  const { accounts } = await load({ channels: { acme: { ...account, delay: 5 } } }, { adapters: [adapter] });
  expect(accounts).toMatchObject([{ settings: { delay: 5 }, delay: undefined }]);
});

test("route shows each delay, with its key", async () => {
  const stateDir = scratchFolder();
  writeFileSync(
    join(stateDir, "config.json5"),
    JSON.stringify({ channels: { telegram: account }, approvals: forwarding("2m") }),
  );
  const { stdout } = await runCli(["route", "--", "ls"], { stateDir });
  expect(stdout).toMatch(/default -5 .* after a delay of 2m {2}\(approvals\.exec\.delay\)/);
  expect(stdout).toMatch(/default 2 .* after a delay of 30s {2}\(channels\.telegram\.delay\)/);
});
