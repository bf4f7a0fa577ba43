import { afterAll, beforeAll, expect, test } from "vitest";
import { configOf, takeSeat } from "../platforms/seats.ts";
import { asking, CHECKS, chose } from "../questions/samples.ts";
import { startPostgres } from "./postgres.ts";
import { startReplicas } from "./replicas.ts";

let postgres = null;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.close());

test("a draft is shared by the replicas, and a press that reaches both counts once", async () => {
  const seat = await takeSeat("msteams");
  const { fake, bot, approver, group, reader } = seat;
  const { holder, standby } = await startReplicas(postgres, configOf([seat]));
  const record = await holder.delivered(await holder.raise(asking(CHECKS)));
  const card = reader.card(group, record);
  const via = ({ url }, act) => {
    fake.setWebhook(bot, `${url}/msteams/default/${fake.adapter.webhookPath}`);
    return reader.replyTo(approver, group, act);
  };

  expect(await via(holder, () => fake.choose(approver, card, 0))).toMatch(/Lint$/);
  expect(await via(standby, () => fake.replay())).toMatch(/Lint$/);
  expect(await via(standby, () => fake.choose(approver, card, 2))).toMatch(/Lint, Tests$/);
  await fake.choose(approver, card, 3);
  expect((await holder.agent.outcome(record)).answers).toEqual([chose("Lint", "Tests")]);
});

test("a reply to one part of a long request finds its card on PostgreSQL", async () => {
  const seat = await takeSeat("telegram");
  const { holder } = await startReplicas(postgres, configOf([seat]));
  const record = await holder.delivered(await holder.raise({ command: `echo ${"x".repeat(5000)}` }));
  const [part] = seat.fake.messages(seat.group);
  expect(part.text).toMatch(/^Part 1 of/);
  await seat.fake.reply(seat.approver, part, "no, too long");
  expect(await holder.agent.outcome(record)).toMatchObject({ status: "denied", reason: "too long" });
});
