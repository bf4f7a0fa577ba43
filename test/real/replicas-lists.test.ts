import { afterAll, beforeAll, expect, test } from "vitest";
import { BURST, SLOW_PACING, watch } from "../lists/burst.ts";
import { configOf, takeSeat } from "../platforms/seats.ts";
import { startPostgres } from "./postgres.ts";
import { startReplicas } from "./replicas.ts";

let postgres = null;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.close());

test("either replica takes a list's buttons, and the standby keeps the same list once the holder dies", async () => {
  const seat = await takeSeat("msteams");
  const { fake, bot, approver } = seat;
  const config = configOf([seat]);
  config.channels.msteams.pacing = SLOW_PACING;
  const { holder, standby } = await startReplicas(postgres, config);
  await Promise.all(BURST.map((request, index) => (index % 2 ? holder : standby).raise(request)));
  fake.setWebhook(bot, `${standby.url}/msteams/default/${fake.adapter.webhookPath}`);
  const { list, cardOf } = watch(seat);

  const first = await list(/queued/, "Deny all from busy");
  const index = first.choices.findLastIndex((label) => label.startsWith("Show"));
  await fake.choose(approver, first, index);
  await cardOf({ shortId: first.choices[index].slice(5) });

  await holder.kill();
  await fake.choose(approver, first, first.choices.indexOf("Deny all from busy"));
  await list(/^(?!.*busy).*calm/s);
  await standby.ops.denyAll("calm");
  expect((await list(/Nothing more is queued/)).id).toBe(first.id);
});
