import { afterAll, beforeAll, expect, test } from "vitest";
import { telegramScene } from "../scene.ts";
import { verify } from "../store/opened.ts";
import { startPostgres } from "./postgres.ts";
import { startReplicas } from "./replicas.ts";

let postgres = null;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.close());

test("delays, away and reports hold on both replicas, and a delayed card outlives the holder", async () => {
  const { fake, lead, dm, seen, say, card, closed, channels } = await telegramScene();
  const config = { channels: { telegram: { ...channels().telegram, delay: "10m" } } };
  const { holder, standby, url } = await startReplicas(postgres, config);
  const chat = dm(lead);

  const [atDesk, waiting] = [await holder.raise({ callKey: "call-1" }), await holder.raise()];
  const { id } = await standby.agent.findCall("call-1");
  await standby.agent.reportDeskAnswer(id, { place: "terminal", allowed: false });
  expect(fake.messages(chat)).toEqual([]);

  expect(await standby.ops.away()).toMatchObject({ released: 1 });
  const open = await card(chat, waiting);
  await card(chat, await standby.raise());
  await holder.ops.decide(waiting.id, "deny");
  await standby.agent.reportRun(waiting.id, { state: "finished", exitCode: 0, allowedIn: "terminal" });
  await expect.poll(() => closed(chat, open)).toContain("Ran despite a deny");

  await say(lead, chat, "/back");
  expect(await standby.ops.whoIsAway()).toEqual({ items: [] });
  const late = await holder.raise({ timeoutMs: 40_000 });
  await holder.kill();
  await expect.poll(() => seen(chat, late), { timeout: 40_000 }).toHaveLength(1);
  const { deliveries } = await standby.delivered(late);
  const { at } = (await standby.timeline(late)).find(({ type }) => type === "delivered");
  expect(Date.parse(at) - Date.parse(late.createdAt)).toBeGreaterThanOrEqual(20_000);
  expect(deliveries).toMatchObject([{ state: "posted" }]);
  expect(seen(chat, atDesk)).toEqual([]);
  expect(await verify(url)).toMatchObject({ intact: true });
});
