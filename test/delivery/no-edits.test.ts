import { expect, test } from "vitest";
import { outcomesIn } from "../../src/testing/chat-observer.ts";
import { fakeGateway } from "../openclaw/linked.ts";
import { configOf, serve, takeSeat } from "../platforms/seats.ts";

/** A server on QQ, which cannot edit. `change` adjusts its config. */
async function scene(change = () => {}) {
  const seat = await takeSeat("qqbot");
  const config = configOf([seat]);
  change(config, seat);
  const rig = await serve([seat], config);
  const { fake, group } = seat;
  return {
    ...seat,
    rig,
    /** The first line of each message that has no buttons. */
    said: () =>
      fake.messages(group).flatMap(({ text, offers, choices }) => (offers[0] || choices[0] ? [] : text.split("\n")[0])),
    /** Waits until these requests' cards need no more work. */
    async settled(...approvals) {
      const states = async ({ id }) => (await rig.ops.get(id)).deliveries.map(({ state }) => state);
      await expect.poll(async () => (await Promise.all(approvals.map(states))).flat()).not.toContain("posted");
    },
    async show(request) {
      const approval = await rig.delivered(await rig.raise(request));
      return { approval, id: approval.shortId, card: await seat.openCard(approval) };
    },
  };
}

test("a vote towards a quorum gets one reply, and the last vote only the outcome", async () => {
  const people = [];
  const { fake, show, said, settled, closedCard } = await scene((config, { fake, approver }) => {
    people.push(approver, fake.addPerson());
    config.channels.qqbot.execApprovals.approvers = people.map(({ id }) => id);
    config.people = { ann: { ids: [`qqbot:${people[0].id}`] }, bo: { ids: [`qqbot:${people[1].id}`] } };
    config.rules = [{ name: "two", quorum: 2 }];
  });
  const { approval, id, card } = await show();
  await fake.press(people[0], card, "allow-once");
  await expect.poll(said).toHaveLength(1);
  await fake.press(people[1], card, "allow-once");
  await closedCard(approval, people[0].id, people[1].id);
  await settled(approval);
  expect(said()).toEqual([`Counted. ${id} has 1 of 2 approvals.`, `✅ Allowed once: ${id}`]);
});

test("a command that runs despite a denial gets one more message, however often it is reported", async () => {
  const { rig, press, show, said } = await scene();
  const { approval, id, card } = await show();
  await press(card, "deny");
  await expect.poll(said).toHaveLength(1);
  await rig.agent.reportRun(approval.id, { state: "running" });
  await expect.poll(said).toHaveLength(2);
  await rig.agent.reportRun(approval.id, { state: "finished", exitCode: 0 });
  await rig.restart();

  // Its outcome is behind any other in the queue.
  const next = await show();
  await rig.agent.withdraw(next.approval.id);
  await expect
    .poll(said)
    .toEqual([`❌ Denied: ${id}`, expect.stringMatching(`^⚠️ ${id} was denied, but it ran`), `↩️ Withdrawn: ${next.id}`]);
});

test("an allow that passes over a rule is told once, by its alert", async () => {
  const gateway = await fakeGateway();
  const { fake, rig, group, said, settled } = await scene((config) => {
    config.sources = { openclaw: { main: gateway.config } };
    config.rules = [{ name: "no-always", decisions: ["allow-once", "deny"] }];
  });
  const raised = gateway.raiseExec({ command: "make deploy" });
  await expect.poll(() => fake.messages(group)).toHaveLength(1);
  gateway.resolveElsewhere(raised, "allow-always");
  await expect.poll(() => fake.messages(group).some(({ text }) => text.includes("Rule: no-always"))).toBe(true);
  await settled(...(await rig.ops.list()).items);
  expect(said()).toEqual([expect.stringContaining("its rule needs")]);
});

test("two cards for one request in one chat get one outcome", async () => {
  const { fake, rig, bot, approver, group, show, said, settled } = await scene();
  const { approval, id } = await show();
  await fake.type(approver, bot, group, `/show ${id}`);
  await expect.poll(async () => (await rig.agent.get(approval.id)).deliveries[1]?.state).toBe("posted");
  await rig.agent.withdraw(approval.id);
  await settled(approval);
  expect(said()).toEqual([`↩️ Withdrawn: ${id}`]);
});

test("a card that is too old to delete gets its outcome instead", async () => {
  const { fake, press, show, said, settled } = await scene((config) => {
    config.channels.qqbot.execApprovals.cleanupAfterResolve = true;
  });
  const { approval, id, card } = await show();
  fake.skip(121_000);
  await press(card, "deny");
  await settled(approval);
  expect(said()).toEqual([`❌ Denied: ${id}`]);
});

test("a burst gets one list, and the cards that end together share one message", async () => {
  const { fake, rig, approver, group, said, settled } = await scene((config) => {
    config.channels.qqbot.pacing.group = [{ count: 1, perMs: 500 }];
  });
  const raise = (_, index) => rig.raise({ command: `make job${index}`, agentId: "busy" });
  const approvals = await Promise.all(Array.from({ length: 40 }, raise));
  const lists = () => fake.messages(group).filter(({ text }) => text.includes("📋"));
  const cards = () => fake.messages(group).filter(({ offers }) => offers.length > 0);
  await expect.poll(() => lists().length > 0 && cards().length >= 3).toBe(true);

  const [list] = lists();
  expect(list.text).toContain("not updated");
  await fake.choose(approver, list, list.choices.indexOf("Deny all from busy"));
  await expect.poll(said).toContainEqual(expect.stringMatching(/^Denied \d+ requests/));
  await settled(...approvals);
  const outcomes = fake.messages(group).map(outcomesIn);
  expect(outcomes.flat()).toHaveLength(cards().length);
  expect(Math.max(...outcomes.map(({ length }) => length))).toBeGreaterThan(1);
  expect(lists()).toEqual([list]);
  expect(rig.logged.join("\n")).not.toContain("cannot edit");
});

test("a list is posted anew for another agent, but not within a minute", async () => {
  const { fake, rig, group } = await scene((config) => {
    config.channels.qqbot.pacing.group = [{ count: 1, perMs: 500 }];
  });
  const raise = (agentId) => (_, index) => rig.raise({ command: `make job${index}`, agentId });
  const lists = () => fake.messages(group).filter(({ text }) => text.includes("📋"));
  await Promise.all(Array.from({ length: 40 }, raise("busy")));
  await expect.poll(lists).toHaveLength(1);
  await raise("second")(undefined, 0);
  await expect.poll(() => fake.messages(group).filter(({ offers }) => offers.length > 0).length).toBeGreaterThan(2);
  expect(lists()).toHaveLength(1);

  await rig.skip(61_000);
  await raise("third")(undefined, 0);
  await expect.poll(lists).toHaveLength(2);
  expect(lists()[1].choices).toContain("Deny all from second");
});
