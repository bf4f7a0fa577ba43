import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DESKTOP, launchChromium, PHONE } from "../../console/chromium.ts";
import { cutOff } from "./outage.ts";
import { start } from "./rig.ts";
import { FIREFOX } from "./settings.ts";

const ALLOW = { name: "Allow once" };
/** Shorter than the other requests' timeouts, and too long to pass by itself on a slow machine. */
const SHORT_TIMEOUT_MS = 600_000;

/** Returns a function that moves the server's clock forward. Call it before the server starts and takes `Date.now`. */
function movableClock() {
  const realNow = Date.now;
  let aheadMs = 0;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => realNow() + aheadMs);
  onTestFinished(() => spy.mockRestore());
  return (ms) => {
    aheadMs += ms;
  };
}

async function centreOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** Waits until the page has handled the end of the scroll. */
const scrollBy = (page, pixels) =>
  page.evaluate(
    (top) =>
      new Promise((resolve) => {
        addEventListener("scrollend", () => requestAnimationFrame(resolve), { once: true });
        window.scrollBy({ top });
      }),
    pixels,
  );

/** Where every button that answers stands on the screen, whether or not it is still offered. */
const places = (page) =>
  page
    .locator(".answer button")
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect()).map(({ x, y }) => [x, y].map(Math.round)));

describe.each([
  // Tall enough for the buttons of two cards.
  ["a phone", { viewport: { ...PHONE, height: 1100 }, hasTouch: true, isMobile: true }],
  ["a desktop", { viewport: DESKTOP }],
  ["a desktop, in Firefox", { viewport: DESKTOP, setting: FIREFOX }],
])("on %s", (_, options) => {
  async function open(requests) {
    const scene = await start(options);
    const { rig, page } = scene;
    const records = [];
    for (const request of requests) records.push(await rig.raise(request));
    const cardOf = ({ shortId }) => page.getByRole("article").filter({ hasText: shortId });
    const ready = () => expect.poll(() => page.locator(".answer [aria-disabled=true]").count()).toBe(0);
    await cardOf(records.at(-1)).waitFor();
    await ready();
    const sent = [];
    page.on("request", (request) => sent.push(...(/([^/]+)\/decision$/.exec(request.url())?.slice(1) ?? [])));
    const tap = (point) => (options.hasTouch ? page.touchscreen.tap(...point) : page.mouse.click(...point));
    return { ...scene, records, cardOf, ready, sent, tap };
  }

  /** Eight requests, with the fourth as the top card, its top edge just above the screen. */
  async function openAtFourth(fourth = {}) {
    const requests = Array.from({ length: 8 }, (_, n) => ({ command: `job ${n}`, ...(n === 3 && fourth) }));
    const scene = await open(requests);
    const { page, records, cardOf } = scene;
    const top = cardOf(records[3]);
    await scrollBy(page, (await top.boundingBox()).y + 4);
    const point = await centreOf(top.getByRole("button", ALLOW));
    return { ...scene, top, point, before: await places(page) };
  }

  test("a double tap answers one request, however slow it is", async () => {
    const { rig, page, records, top, point, before, sent, tap } = await openAtFourth();
    await tap(point);
    await tap(point);
    await top.getByText("Allowed once by admin").waitFor();
    await tap(point);
    expect(await places(page)).toEqual(before);
    await expect.poll(() => sent).toEqual([records[3].id]);
    expect((await rig.ops.list({ status: "pending" })).items).toHaveLength(7);
  });

  test.each([
    ["expires", { timeoutMs: SHORT_TIMEOUT_MS }, ({ skipAhead }) => skipAhead(SHORT_TIMEOUT_MS), "Expired unanswered"],
    ["is answered by someone else", {}, ({ rig, id }) => rig.ops.decide(id, "deny"), "Denied by ops"],
  ])("a press just as a request %s answers no other, and the next press counts", async (_, fourth, end, outcome) => {
    const skipAhead = movableClock();
    const { rig, page, records, cardOf, top, point, before, sent, tap } = await openAtFourth(fourth);
    const next = await centreOf(cardOf(records[4]).getByRole("button", ALLOW));
    await end({ rig, id: records[3].id, skipAhead });
    await top.getByText(outcome).waitFor();
    await tap(point);
    await tap(next);
    await cardOf(records[4]).getByText("Allowed once by admin").waitFor();
    expect(await rig.status(records[4])).toBe("allowed");
    await expect.poll(() => sent).toEqual([records[4].id]);
    expect(await places(page)).toEqual(before);
  });

  test("no vote, delivery, new request or reconnect moves a button", async () => {
    const scene = await openAtFourth({ command: "kubectl delete ns prod" });
    const { rig, page, fake, bot, oncall, dm, card, press, records, cardOf, top, point, before, tap } = scene;
    const expectStill = async () => expect((await places(page)).slice(0, before.length)).toEqual(before);
    await tap(point);
    await top.getByText("Your answer is counted: 1 of 2").waitFor();
    await expectStill();
    await tap(point);
    await press(oncall, await card(dm(oncall), records[3]), "allow-once");
    await top.getByText("Allowed once by").waitFor();
    await expectStill();

    fake.refuse(bot, dm(oncall), "Forbidden: bot was blocked by the user");
    const late = cardOf(await rig.raise());
    const { height } = await late.boundingBox();
    await late.getByText("1 card failed, 1 posted").waitFor();
    expect((await late.boundingBox()).height).toBe(height);
    await expectStill();

    const reconnect = await cutOff(scene);
    await expectStill();
    for (const { id } of [...records.slice(0, 3), ...records.slice(4)]) await rig.ops.decide(id, "deny");
    await reconnect();
    await expect.poll(() => page.getByText("Denied by ops").count()).toBe(7);
    await expectStill();
  });

  test("opening and closing a reason form at the end of the page leaves its buttons in place", async () => {
    const { page, records, cardOf, tap } = await open([{}, {}, {}, {}, {}]);
    const toggle = cardOf(records[4]).getByRole("button", { name: "Deny with a reason…" });
    const { y, height } = await toggle.boundingBox();
    await scrollBy(page, y + height + 80 - options.viewport.height);
    const atEdge = await places(page);
    await tap(await centreOf(toggle));
    await page.getByLabel("Reason").waitFor();
    expect(await places(page)).toEqual(atEdge);

    await scrollBy(page, 5000);
    const atEnd = await places(page);
    await tap(await centreOf(toggle));
    await page.getByLabel("Reason").waitFor({ state: "detached" });
    expect(await places(page)).toEqual(atEnd);
  });

  test("nothing moves on a request's own page", async () => {
    const scene = await open([{ command: "kubectl delete ns prod" }]);
    const { rig, page, oncall, dm, card, press, records, ready, shown } = scene;
    await page.getByRole("link", { name: records[0].shortId }).click();
    await shown("Requested, under the rule");
    await ready();
    const before = await places(page);
    await press(oncall, await card(dm(oncall), records[0]), "allow-once");
    await shown("1 of 2 approvals");
    expect(await places(page)).toEqual(before);

    const reconnect = await cutOff(scene);
    await shown("The server cannot be reached");
    expect(await places(page)).toEqual(before);
    await rig.agent.withdraw(records[0].id);
    await reconnect();
    await page.locator(".notice").getByText("Withdrawn").waitFor();
    expect(await places(page)).toEqual(before);
  });

  test("an ended card goes once it is scrolled out of sight, and what is on the screen stays put", async () => {
    const { rig, page, records, cardOf, top } = await openAtFourth();
    await page.evaluate("document.documentElement.style.overflowAnchor = 'none'");
    for (const place of [0, 3]) await rig.ops.decide(records[place].id, "deny");
    await top.getByText("Denied by ops").waitFor();
    const { y } = await top.boundingBox();
    await scrollBy(page, 20);
    expect(await cardOf(records[0]).count()).toBe(0);
    expect(Math.abs((await top.boundingBox()).y - (y - 20))).toBeLessThan(1);
  });
});

test("ended cards are cleared on request, or by themselves once none has been pending for a while", async () => {
  const { rig, page, button, shown } = await start();
  await page.clock.install();
  const records = [await rig.raise(), await rig.raise({ command: "npm publish" })];
  await shown("npm publish");
  await rig.ops.decide(records[0].id, "deny");
  await shown("Denied by ops");
  await page.clock.fastForward(31_000);
  await button("Clear 1 ended").click();
  expect(await page.locator("article pre").allTextContents()).toEqual(["npm publish"]);

  await rig.ops.decide(records[1].id, "deny");
  await shown("Denied by ops");
  await page.clock.fastForward(31_000);
  await expect.poll(() => page.getByRole("article").count()).toBe(0);
});

test("in a narrow desktop window, a new request that makes the page scroll moves no button", async () => {
  const withScrollbars = await launchChromium({ ignoreDefaultArgs: ["--hide-scrollbars"] });
  onTestFinished(() => withScrollbars.close());
  const { rig, page, shown } = await start({
    viewport: { ...PHONE, height: 1150 },
    setting: { launch: () => withScrollbars },
  });
  const scrolls = () => page.evaluate("document.documentElement.scrollHeight > innerHeight");
  await rig.raise({ command: `echo ${"x".repeat(240)}` });
  await shown("1 request is waiting");
  const before = await places(page);
  expect(await scrolls()).toBe(false);

  await rig.raise();
  await shown("2 requests are waiting");
  expect(await scrolls()).toBe(true);
  expect((await places(page)).slice(0, before.length)).toEqual(before);
});

test("a press on a button that has only just appeared answers nothing", async () => {
  const { rig, page, button } = await start();
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 5000);
  const record = await rig.raise();
  await button("Allow once").click({ force: true });
  await page.clock.resume();
  await button("Deny").click();
  await expect.poll(() => rig.status(record)).toBe("denied");
});
