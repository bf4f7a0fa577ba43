import { expect, onTestFinished, test } from "vitest";
import { flawsOf, openPage } from "../../console/chromium.ts";
import { newLink, openLink, visitorOf } from "../../console/visitor.ts";
import { startRig } from "../../rig.ts";
import { telegramScene } from "../../scene.ts";
import { startPostgres } from "../postgres.ts";
import { browser, start } from "./rig.ts";

test("a link signs one browser in, until it signs out", async () => {
  const { page, link, button, shown } = await start();
  expect(page.url()).not.toContain("sign-in");
  expect(await page.evaluate("document.cookie")).toBe("");
  await page.reload();
  await shown("Nothing is waiting");

  const second = await openPage(browser, link);
  await second.getByText("This link has expired, or has been used").waitFor();
  expect(await flawsOf(second)).toEqual([]);

  await button("Sign out").click();
  await shown("Sign in with a link");
  expect(await page.context().cookies()).toEqual([]);
});

test("a link to a request leads to it through sign-in, in the same tab or another", async () => {
  const { rig } = await start();
  const { id } = await rig.raise({ command: "npm publish" });
  const page = await openPage(browser, `${rig.url}/#/history/${id}`);
  await page.getByText("bring you back to this request").waitFor();

  const other = await page.context().newPage();
  await other.goto(await newLink(rig));
  for (const tab of [other, page]) {
    await tab.getByRole("button", { name: "Allow once" }).waitFor();
    expect(tab.url()).toContain(id);
  }
  await other.goto(await newLink(rig));
  await other.getByRole("heading", { name: "Inbox" }).waitFor();
});

test("signing in anew leads to the inbox, though a tab on a request loses its session before the reply comes", async () => {
  const { rig, page, button, shown } = await start();
  const { id } = await rig.raise();
  await page.goto(`${rig.url}/#/history/${id}`);
  await button("Allow once").waitFor();

  const other = await page.context().newPage();
  const replyLate = async (route) => {
    const response = await route.fetch();
    await page.reload();
    await shown("bring you back to this request");
    await route.fulfill({ response });
  };
  await other.route("**/console/session", replyLate, { times: 1 });
  for (const _ of ["late", "on time"]) {
    await other.goto(await newLink(rig));
    await other.getByRole("navigation").waitFor();
    expect(new URL(other.url()).hash).toBe("#/");
    await button("Allow once").waitFor();
  }
});

test("a tab that has not yet heard of a new sign-in does not undo it", async () => {
  const { rig, page, shown } = await start();
  // Each of a browser's processes reads its own copy of the storage, which hears of a change a little later.
  await page.evaluate(() => {
    const copy = new Map(Object.entries(localStorage));
    const { removeItem } = Storage.prototype;
    Storage.prototype.getItem = (name) => copy.get(name) ?? null;
    Storage.prototype.removeItem = (name) => copy.delete(name) && removeItem.call(localStorage, name);
  });
  const other = await page.context().newPage();
  await other.goto(await newLink(rig));
  await other.getByText("Nothing is waiting").waitFor();
  await page.goto(`${rig.url}/#/history`);
  await shown("Sign in with a link");

  await other.reload();
  await expect.poll(() => other.getByRole("heading", { level: 1 }).textContent(), { timeout: 10_000 }).toBe("Inbox");
});

test("a link made on one replica opens on another, and its session holds on both", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  const config = { channels: (await telegramScene()).channels(), store: { url: await postgres.createDatabase() } };
  const [one, other] = [await startRig(config), await startRig(config)];

  const link = await newLink(one);
  const opened = await openLink(other, link);
  expect((await openLink(one, link)).status).toBe(410);
  expect((await visitorOf(one, opened).get("/console/session")).name).toBe("admin");
  await visitorOf(other, opened).call("DELETE", "/console/session");
  expect((await visitorOf(one, opened).call("GET", "/console/session")).status).toBe(401);
});
