import { expect, test } from "vitest";
import { flawsOf, PHONE } from "../../console/chromium.ts";
import { start } from "./rig.ts";

const topOf = async (locator) => Math.round((await locator.boundingBox()).y);

test("the history finds text in any case, a reason and an answerer, and no field name", async () => {
  const { rig, page, lead, dm, card, press, shown, visit } = await start();
  await rig.ops.decide((await rig.raise({ command: "pay Überweisung", host: "ci" })).id, "deny", "Too much");
  await press(lead, await card(dm(lead), await rig.raise()), "allow-once");
  await visit("History");
  const sought = [
    ["überweisung", "pay Überweisung"],
    [lead.name.toUpperCase(), "make deploy"],
    ["too much", "pay Überweisung"],
  ];
  for (const [text, command] of sought) {
    await page.getByLabel("Search").fill(text);
    await expect.poll(() => page.locator(".summary").allTextContents()).toEqual([command]);
  }
  await page.getByLabel("Search").fill("command");
  await shown("No request matches");
});

test("a slow search says that it is under way, and is dropped when the text changes", async () => {
  const { rig, page, shown, visit } = await start();
  await rig.raise();
  await visit("History");
  await page.locator(".summary").waitFor();
  await page.route("**/v1/approvals?search=slow*", () => {});
  const asked = page.waitForRequest(/search=slow/);
  await page.getByLabel("Search").fill("slow");
  await shown("Searching…");
  await asked;
  const dropped = page.waitForEvent("requestfailed", { timeout: 10_000 });
  await page.getByLabel("Search").fill("deploy");
  expect((await dropped).url()).toContain("search=slow");
  await shown("Every request, newest first.");
});

test("Back returns to the same row of the history, though newer requests have come", async () => {
  const { rig, page, shown, visit } = await start({ viewport: PHONE });
  for (let index = 0; index < 80; index++) await rig.raise({ command: `job ${index};` });
  await visit("History");
  await page.getByLabel("Search").fill("JOB");
  await page.getByLabel("Kind").selectOption("Exec");
  const leave = async (link, text) => {
    await link.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const top = await topOf(link);
    await link.click();
    await shown(text);
    return top;
  };
  const [older, row] = [page.getByRole("link", { name: "Older" }), page.getByRole("link", { name: "job 12;" })];
  await leave(older, "job 29;");
  expect(await page.evaluate("scrollY")).toBe(0);
  const rowTop = await leave(row, "Timeline");
  await page.goBack();
  await expect.poll(() => topOf(row)).toBe(rowTop);
  expect(await row.evaluate((element) => element.matches(":focus"))).toBe(true);

  await page.goBack();
  const newer = page.getByRole("link", { name: "job 60;" });
  await expect.poll(() => page.evaluate("scrollY")).toBeGreaterThan(1000);
  const newerTop = await leave(newer, "Timeline");
  await rig.raise({ command: "job 80;" });
  await page.goBack();
  await shown("job 80;");
  await expect.poll(() => topOf(newer)).toBe(newerTop);
  expect(await page.getByLabel("Search").inputValue()).toBe("JOB");
  expect(await page.getByLabel("Kind").inputValue()).toBe("exec");
});

test("the inbox is searched as the history is, and leads there when nothing matches", async () => {
  const { rig, page, shown } = await start();
  await rig.ops.decide((await rig.raise({ command: "npm publish" })).id, "deny");
  await page.reload();
  for (const command of ["pay Überweisung", "make deploy"]) await rig.raise({ command });
  await shown("make deploy");
  await page.getByLabel("Search").fill(" überweisung".normalize("NFD"));
  await rig.raise({ command: "undo ÜBERWEISUNG" });
  await expect
    .poll(() => page.locator("article pre").allTextContents())
    .toEqual(["pay Überweisung", "undo ÜBERWEISUNG"]);

  await page.getByLabel("Search").fill("publish");
  await shown("No waiting request matches");
  expect(await flawsOf(page)).toEqual([]);
  await page.getByRole("link", { name: "Search the history" }).click();
  await expect.poll(() => page.locator(".summary").allTextContents()).toEqual(["npm publish"]);
});

test("a request that comes to match the inbox's search pushes no card down", async () => {
  const { rig, page, shown } = await start();
  const above = await rig.raise();
  await rig.raise({ command: "echo friday" });
  await shown("echo friday");
  await page.getByLabel("Search").fill("friday");
  await rig.ops.decide(above.id, "deny", "Not on a Friday");
  await shown("1 request is waiting");
  expect(await page.locator("article pre").allTextContents()).toEqual(["echo friday"]);
});

test("Back returns to the same card of the inbox, with its search and the cards that were shown", async () => {
  const { rig, page, shown } = await start({ viewport: PHONE });
  await rig.raise();
  const jobs = [];
  for (let index = 0; index < 32; index++) jobs.push(await rig.raise({ command: `job ${index};` }));
  await shown("33 requests are waiting");
  await page.getByLabel("Search").fill("JOB");
  await page.getByRole("button", { name: "Show newer requests" }).click();
  const link = page.getByRole("link", { name: jobs[28].shortId });
  await link.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const top = await topOf(link);
  await link.click();
  await shown("Timeline");

  await rig.agent.withdraw(jobs[0].id);
  await expect.poll(() => page.title()).toContain("(32)");
  await page.goBack();
  await shown("job 31;");
  // A page scrolls by whole pixels, and the card that has gone was not a whole number of them high.
  await expect.poll(async () => Math.abs((await topOf(link)) - top)).toBeLessThanOrEqual(1);
  expect(await page.getByLabel("Search").inputValue()).toBe("JOB");
});
