import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { flawsOf, openPage, PHONE } from "../../console/chromium.ts";
import { retriesOf, startSecondPoller } from "../../console/second-poller.ts";
import { newLink } from "../../console/visitor.ts";
import { startServe } from "../../process.ts";
import { startRig } from "../../rig.ts";
import { telegramScene } from "../../scene.ts";
import { startPostgres } from "../postgres.ts";
import { browser, start } from "./rig.ts";

test("a test card is sent, and its answer comes back to the page", async () => {
  const { rig, lead, dm, card, press, button, shown, visit } = await start();
  await visit("Channels");
  await button("Send a test card").click();
  await shown("Waiting for an answer");
  await press(lead, await card(dm(lead), (await rig.ops.list()).items[0]), "allow-once");
  await shown(`Allowed once by ${lead.name}`);
});

test("no rule applies to a test card: one answer ends it, and it does not escalate", async () => {
  const { rig, config, fake, group, lead, dm, card, press, button, shown, visit } = await start();
  const escalate = [{ after: "1s", targets: [{ channel: "telegram", to: group.to }] }];
  await rig.reload({ ...config, rules: [{ name: "everything", match: {}, quorum: 2, escalate }] });
  await visit("Channels");
  await button("Send a test card").click();
  await shown("Waiting for an answer");
  const [testCard] = (await rig.ops.list()).items;

  // A real request that is raised later has escalated, so the test card's turn has passed.
  await card(group, await rig.raise());
  expect(fake.messages(group)).toHaveLength(1);
  await press(lead, await card(dm(lead), testCard), "allow-once");
  await shown(`Allowed once by ${lead.name}`);
});

test("a test says that it failed when every card does, and not while one has arrived", async () => {
  const { rig, page, fake, bot, lead, oncall, dm, button, shown, visit } = await start();
  const block = (person) => fake.refuse(bot, dm(person), "Forbidden: bot was blocked by the user");
  await visit("Channels");
  block(lead);
  await button("Send a test card").click();
  for (const text of ["Card failed for", "Waiting for an answer"]) await shown(text);

  block(oncall);
  await button("Send a test card").click();
  await shown("The test failed: no card arrived");
  expect(await page.getByText("Waiting for an answer").count()).toBe(0);
  expect((await rig.ops.list()).items).toMatchObject([{ status: "undeliverable" }, { status: "pending" }]);
  await visit("Inbox");
  await shown("1 request is waiting");
});

/** Leaves the account with a wait of 16 seconds or more, ends the cause, and presses Try now. */
async function recoversEarly(server, page, bot) {
  const stopPoller = startSecondPoller(bot);
  const { connection, failEarly } = retriesOf(server);
  const next = await failEarly(4);
  await stopPoller();
  await page.locator(`.next-try time[datetime="${next.at}"]`).waitFor();
  expect(await flawsOf(page)).toEqual([]);

  await page.getByRole("button", { name: "Try now" }).click();
  await page.getByText("Connected", { exact: true }).waitFor();
  expect(Date.parse((await connection()).since)).toBeLessThan(Date.parse(next.at));
}

test("once a second poller is stopped, the next try's time is shown, and Try now connects before it", async () => {
  const { rig, page, bot, visit } = await start({ viewport: PHONE });
  await visit("Channels");
  await recoversEarly(rig, page, bot);
});

test("Try now, and the notice of a refused reload, reach across replicas", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  const { bot, channels } = await telegramScene();
  const config = { channels: channels(), store: { url: await postgres.createDatabase() } };
  const [holder, standby] = [await startRig(config), await startRig(config)];
  const page = await openPage(browser, await newLink(standby));
  await page.getByRole("navigation").getByRole("link", { name: "Channels" }).click();
  await recoversEarly(standby, page, bot);

  await expect(holder.reload({ ...config, rulez: [] })).rejects.toThrow();
  await page.getByText("The old config is still in force on another replica").waitFor();
});

test("Channels says that the old config is in force, and why, until a good one is saved", async () => {
  const config = { channels: (await telegramScene()).channels() };
  const server = await startServe(config);
  const page = await openPage(browser, await newLink(server), { viewport: PHONE });
  const notice = page.locator(".callout", { hasText: "The old config is still in force" });
  await page.getByRole("navigation").getByRole("link", { name: "Channels" }).click();

  server.writeConfig({ ...config, rulez: [] });
  await notice.getByText('rulez: unknown key; did you mean "rules"?').waitFor();
  writeFileSync(join(server.stateDir, "config.json5"), "{ channels: ");
  await notice.getByText("a bracket is not closed").waitFor();
  expect(await flawsOf(page)).toEqual([]);

  server.writeConfig(config);
  await notice.waitFor({ state: "detached" });
});
