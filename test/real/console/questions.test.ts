import { expect, test } from "vitest";
import { flawsOf, PHONE } from "../../console/chromium.ts";
import { start } from "./rig.ts";

const options = (...labels) => labels.map((label) => ({ label }));
const QUESTIONS = [
  { text: "Which <b>store</b>?", options: options("SQLite", "Postgres"), freeText: true },
  { text: "Which checks?", options: options("lint", "types", "tests"), multiple: true },
  { text: "Its name?", options: [], freeText: true },
];

test("questions are answered by keyboard, all or none, and history shows the answers", async () => {
  const { rig, page, button, shown, visit } = await start({ viewport: PHONE });
  const { id } = await rig.raise({ title: "Set up", questions: QUESTIONS });
  await shown("Question 1 needs an answer");
  expect(await page.getByRole("button", { name: /allow/i }).count()).toBe(0);
  await page.getByRole("group", { name: "1 of 3: Which <b>store</b>?" }).getByRole("radio").first().focus();
  for (const key of ["ArrowDown", "Tab", "Tab", "Space", "Tab", "Tab", "Space", "Tab"]) await page.keyboard.press(key);
  await shown("Question 3 needs an answer");
  expect(await button("Send answer").getAttribute("disabled")).not.toBeNull();
  await page.keyboard.type(" shop ");
  expect(await flawsOf(page)).toEqual([]);
  const { height } = await page.getByRole("article").boundingBox();
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);

  await shown(/^Answered by admin.*Postgres; lint, tests; “shop”/);
  expect((await rig.ops.get(id)).answers).toEqual([
    { selected: ["Postgres"] },
    { selected: ["lint", "tests"] },
    { selected: [], text: "shop" },
  ]);
  expect((await page.getByRole("article").boundingBox()).height).toBe(height);
  await visit("History");
  await page.getByRole("link", { name: /Answered.*Postgres; lint, tests/ }).click();
  expect(await page.getByRole("radio", { name: "Postgres" }).isChecked()).toBe(true);
  expect(await flawsOf(page)).toEqual([]);
});

test("when someone else answers first, the form shows their answer and not the draft", async () => {
  const { rig, page, shown } = await start();
  const { id } = await rig.raise({ title: "Set up", questions: [QUESTIONS[0]] });
  await page.getByRole("radio", { name: "SQLite" }).check();
  await rig.ops.decide(id, "allow-once", undefined, { answers: [{ selected: [], text: "a\u202Eb" }] });
  await shown("Answered by ops");
  expect(await page.getByRole("radio", { name: "SQLite" }).isChecked()).toBe(false);
  expect(await page.getByLabel("In your own words").inputValue()).toBe("a\\u{202E}b");
});

test("deny all says how many, asks first, and leaves other agents alone", async () => {
  const { rig, page, button, shown } = await start();
  const records = [];
  for (const agentId of ["looper", "other", "looper"]) records.push(await rig.raise({ agentId }));
  await shown("3 requests are waiting");
  await button("Deny all from this agent…").first().dblclick();
  await shown("Deny 2 requests?");
  expect(await flawsOf(page)).toEqual([]);
  await page.keyboard.press("Escape");
  expect(await Promise.all(records.map(rig.status))).toEqual(["pending", "pending", "pending"]);

  await button("Deny all from this agent…").first().click();
  await page.getByLabel("Reason (optional)").fill("in a loop");
  await button("Deny them all").click();
  await shown("Denied 2 requests");
  expect(await Promise.all(records.map(rig.status))).toEqual(["denied", "pending", "denied"]);
  expect((await rig.ops.get(records[0].id)).reason).toBe("in a loop");

  // The second press of a double click must not reach the page behind the dialog.
  await button("Close").evaluate((close) =>
    addEventListener("click", ({ target }) => (document.title = String(target === close))),
  );
  await button("Close").dblclick({ delay: 30 });
  expect(await page.title()).toBe("true");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});
