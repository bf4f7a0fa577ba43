import { expect, test } from "vitest";
import { DESKTOP, flawsOf, PHONE } from "../../console/chromium.ts";
import { cutOff } from "./outage.ts";
import { start } from "./rig.ts";

const SCREENS = [
  ["a phone", PHONE],
  ["a desktop", DESKTOP],
];

/** The controls that lie under an element. */
const covered = (locator) =>
  locator.evaluate((notice) => {
    const a = notice.getBoundingClientRect();
    const isUnder = (control) => {
      const b = control.getBoundingClientRect();
      return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    };
    const controls = [...document.querySelectorAll("a, button, input, select")];
    return controls.filter((each) => !notice.contains(each) && isUnder(each)).map((each) => each.textContent);
  });

test.each(SCREENS)(
  "on %s, an answer during an outage leaves one notice, which its result replaces",
  async (_, viewport) => {
    const scene = await start({ viewport });
    const { rig, page, button, shown } = scene;
    const record = await rig.raise();
    await shown("make deploy");
    const reconnect = await cutOff(scene);
    const doubt = page.getByText("may not have been recorded");
    for (let presses = 0; presses < 2; presses++) {
      await button("Allow once").click();
      await doubt.waitFor();
    }
    expect(await doubt.count()).toBe(1);
    expect(await covered(doubt)).toEqual([]);
    expect(await flawsOf(page)).toEqual([]);

    await reconnect();
    await shown("Your answer was not recorded");
    expect(await rig.status(record)).toBe("pending");
    await button("Allow once").click();
    await shown("Allowed once by admin");
    expect(await page.getByText("recorded").count()).toBe(0);
    expect(await flawsOf(page)).toEqual([]);
  },
);

test.each(SCREENS)("on %s, a lost connection is in view from far down the page", async (_, viewport) => {
  const scene = await start({ viewport });
  const { rig, page, shown } = scene;
  for (let count = 0; count < 8; count++) await rig.raise();
  await shown("8 requests are waiting");
  await page.evaluate("scrollTo(0, 900)");
  await cutOff(scene);
  const isInView = (notice) => {
    const { x, y, width, height } = notice.getBoundingClientRect();
    return notice.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  expect(await page.getByRole("alert").evaluate(isInView)).toBe(true);
  expect(await page.evaluate("scrollY")).toBe(900);
});

test("on a phone, the notice of a failed sign-out covers no control, and is not repeated", async () => {
  const { page, button, visit } = await start({ viewport: PHONE });
  await visit("Policy");
  await page.getByLabel("Security", { exact: true }).selectOption("full");
  await page.evaluate("scrollTo(0, 0)");
  await page.route("**/console/session", (route) => route.abort());
  const notice = page.getByRole("alert");
  for (let presses = 0; presses < 2; presses++) {
    await Promise.all([page.waitForEvent("requestfailed"), button("Sign out").click()]);
    await notice.getByText("You are still signed in").waitFor();
  }
  expect(await covered(notice)).toEqual([]);
  expect(await notice.count()).toBe(1);
  await button("Dismiss").click();
  await notice.waitFor({ state: "detached" });
});

test("on a phone, a failed sign-out does not hide that the connection is lost", async () => {
  const scene = await start({ viewport: PHONE });
  const { page, button, shown } = scene;
  await cutOff(scene);
  await page.route("**/console/session", (route) => route.abort());
  await button("Sign out").click();
  await shown("You are still signed in");
  expect(await page.getByRole("alert").allTextContents()).toEqual([
    "You are still signed in. The connection is lost. Reconnecting…",
  ]);
  expect(await covered(page.getByRole("alert"))).toEqual([]);
});

test("on a phone with text twice as large, each tab's label fits on one line", async () => {
  const { rig, page, shown } = await start({ viewport: PHONE });
  await page.evaluate("document.documentElement.style.fontSize = '200%'");
  await rig.raise({ command: "kubectl delete ns prod" });
  await shown("0 of 2 approvals");
  const fits = (tab) => {
    const label = new Range();
    label.selectNodeContents([...tab.childNodes].find(({ nodeType }) => nodeType === Node.TEXT_NODE));
    const lines = label.getClientRects();
    return lines.length === 1 && lines[0].width <= tab.clientWidth && lines[0].bottom <= innerHeight;
  };
  for (const tab of await page.getByRole("navigation").getByRole("link").all()) {
    expect(await tab.evaluate(fits), await tab.textContent()).toBe(true);
  }
  expect(await flawsOf(page)).toEqual([]);
});
