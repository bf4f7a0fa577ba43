import { expect, test } from "vitest";
import { PHONE } from "../../console/chromium.ts";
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
