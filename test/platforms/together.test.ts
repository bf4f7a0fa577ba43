import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { without } from "../../src/testing/without.ts";
import { fakeGateway } from "../openclaw/linked.ts";
import { configOf, PLATFORMS, serve, takeAllSeats } from "./seats.ts";

/** Longer than any platform waits for an acknowledgement. */
const STALL_MS = 5500;

test.each(PLATFORMS)("a request in both mode reaches all five, and an answer on %s closes them all", async (name) => {
  const seats = await takeAllSeats();
  const [origin, ...others] = seats;
  const config = configOf(seats);
  config.approvals = configOf(others).approvals;
  const rig = await serve(seats, config);
  const approval = await rig.delivered(await rig.raise({ origin: { channel: origin.name, ...origin.group } }));
  for (const seat of seats) await seat.openCard(approval);

  const answering = seats.find((seat) => seat.name === name);
  await answering.press(await answering.openCard(approval), "allow-once");
  for (const { closedCard, fake, group } of seats) {
    await closedCard(approval, "Allowed once", "make deploy", answering.approver.id, name);
    expect(fake.messages(group)).toHaveLength(1);
  }
  expect(await rig.agent.get(approval.id)).toMatchObject({ status: "allowed", decidedBy: { channel: name } });
});

test("each platform takes the message that a denied command ran, and the command stays text in it", async () => {
  const seats = await takeAllSeats();
  const rig = await serve(seats);
  const command = "echo '<b>@everyone</b> *a* <!here>'";
  const approval = await rig.delivered(await rig.raise({ command }));
  await rig.ops.decide(approval.id, "deny");
  await rig.agent.reportRun(approval.id, { state: "running", allowedIn: "terminal" });
  for (const { fake, group, reader, closedCard } of seats) {
    const alerts = () => fake.messages(group).filter(({ text }) => text.includes("was denied, but it ran"));
    await reader.eventually(() => expect(alerts()).toMatchObject([{ text: expect.stringContaining(command) }]));
    await closedCard(approval, "Ran despite a deny");
  }
});

test("of five answers at once exactly one counts, and every card shows that one", async () => {
  const seats = await takeAllSeats();
  const rig = await serve(seats);
  const approval = await rig.delivered(await rig.raise());
  const cards = await Promise.all(seats.map((seat) => seat.openCard(approval)));
  const decisions = ["allow-once", "deny", "allow-once", "deny", "allow-once"];
  const heard = seats.map(({ reader, approver, group }) => reader.listen(approver, group));
  await Promise.all(seats.map((seat, index) => seat.press(cards[index], decisions[index])));

  await expect.poll(() => heard.filter((told) => /already/.test(told().join()))).toHaveLength(4);
  const { decision, decidedBy } = await rig.agent.get(approval.id);
  expect(decision).toBe(decisions[PLATFORMS.indexOf(decidedBy.channel)]);
  for (const seat of seats) await seat.closedCard(approval, decision === "deny" ? "Denied" : "Allowed", decidedBy.id);
  expect((await rig.timeline(approval)).filter(({ type }) => type === "answered")).toHaveLength(1);
});

test("while the store stalls each platform is acknowledged in time, and every answer counts afterwards", async () => {
  const seats = await takeAllSeats();
  let stall = Promise.resolve();
  const late =
    (call) =>
    (...args) =>
      stall.then(() => call(...args));
  const adapters = seats.map(({ fake: { adapter } }) => ({
    ...adapter,
    open(config, host) {
      const state = { get: late(host.state.get), set: late(host.state.set), delete: late(host.state.delete) };
      return adapter.open(config, { ...host, state, receive: late(host.receive) });
    },
  }));
  const rig = await serve(seats, configOf(seats), { adapters });
  const approvals = await Promise.all(seats.map(async () => rig.delivered(await rig.raise())));
  const cards = await Promise.all(seats.map((seat, index) => seat.openCard(approvals[index])));

  stall = sleep(STALL_MS);
  await Promise.all([stall, ...seats.map((seat, index) => seat.press(cards[index], "allow-once"))]);
  expect(seats.flatMap(({ fake }) => fake.violations())).toEqual([]);
  for (const [index, { name, closedCard }] of seats.entries()) await closedCard(approvals[index], "Allowed once", name);
});

test("a gateway's plugin:<UUID> request fits every platform's controls, and answers outlast its 503", async () => {
  const [seats, gateway] = [await takeAllSeats(), await fakeGateway()];
  const rig = await serve(seats, { ...configOf(seats), sources: { openclaw: { main: gateway.config } } });
  const ids = seats.map(({ name }) => gateway.raisePlugin({ title: `Send the ${name} report`, description: "To all" }));
  await expect.poll(async () => (await rig.ops.list()).items).toHaveLength(seats.length);
  const { items } = await rig.ops.list();
  const approvals = await Promise.all(ids.map((id) => rig.delivered(items.find(({ source }) => source.id === id))));

  gateway.refuse();
  for (const [index, seat] of seats.entries()) {
    expect(ids[index]).toMatch(/^plugin:[\da-f-]{36}$/);
    await seat.press(await seat.openCard(approvals[index]), "allow-once");
    await seat.closedCard(approvals[index], "not yet confirmed");
  }
  gateway.recover();
  for (const [index, seat] of seats.entries()) {
    await seat.closedCard(approvals[index], "Allowed once", seat.approver.id);
    expect(gateway.outcome(ids[index])).toMatchObject({ status: "allowed", decision: "allow-once" });
  }
});

test("on every platform, a card that cannot hold the request has a working link to the console", async () => {
  const seats = await takeAllSeats();
  const adapters = seats.map(({ fake: { adapter } }) => without(adapter, ["files"], expect.unreachable));
  const rig = await serve(
    seats,
    { ...configOf(seats), server: { publicUrl: "https://cs.example/a_b/" } },
    { adapters },
  );
  const approval = await rig.delivered(await rig.raise({ title: "Write", detail: "a ".repeat(200_000) }));
  for (const { name, openCard } of seats) {
    const { effects } = await openCard({ ...approval, allowedDecisions: ["deny"] });
    const link = name === "msteams" ? "link in a run" : `https://cs.example/a_b/#/history/${approval.id}`;
    expect([...new Set(effects)], name).toEqual([expect.stringContaining(link)]);
  }
});
