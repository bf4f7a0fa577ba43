import { describe, expect, test } from "vitest";
import { start } from "./rig.ts";
import { FIREFOX, GATEWAY, REPLICAS, TLS_PROXY } from "./settings.ts";

describe.each([
  ["in Firefox", FIREFOX],
  ["behind a TLS proxy", TLS_PROXY],
  ["on two replicas", REPLICAS],
  ["for a gateway's request", GATEWAY],
])("%s", (_, setting) => {
  test("a link signs in, a request arrives live and is allowed, and signing out ends the session", async () => {
    const { rig, page, link, lead, dm, card, closed, button, shown } = await start({ setting });
    await page.reload();
    await shown("Nothing is waiting");
    const isSecure = link.startsWith("https:");
    expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict", secure: isSecure }]);
    expect(isSecure).toBe(setting === TLS_PROXY);

    const record = await rig.raise();
    const posted = await card(dm(lead), record);
    await button("Allow once").click();
    await shown("Allowed once by admin in the console");
    expect(await rig.status(record)).toBe("allowed");
    expect(await closed(dm(lead), posted)).toMatch(/Allowed once.*admin in the console/s);

    await button("Sign out").click();
    await shown("Sign in with a link");
    expect(await page.context().cookies()).toEqual([]);
  });

  test("a request is denied with a reason", async () => {
    const { rig, page, button, shown } = await start({ setting });
    const record = await rig.raise();
    await button("Deny with a reason…").click();
    await page.getByLabel("Reason").pressSequentially("Not on a Friday");
    await button("Deny with this reason").click();
    await shown("Denied by admin in the console");
    expect(await rig.status(record)).toBe("denied");
    expect((await rig.ops.get(record.id)).reason).toBe("Not on a Friday");
  });

  test("a press at the place of a request that has ended answers no other", async () => {
    const { rig, page, button, shown } = await start({ setting, viewport: { width: 1280, height: 1600 } });
    const [mine, theirs, last] = [await rig.raise(), await rig.raise(), await rig.raise()];
    await shown("3 requests are waiting");
    const buttonOf = ({ shortId }, name) =>
      page.getByRole("article").filter({ hasText: shortId }).locator(button(name));
    await buttonOf(last, "Deny").click({ trial: true });
    const places = [
      await buttonOf(mine, "Allow once").boundingBox(),
      await buttonOf(theirs, "Allow once").boundingBox(),
    ];
    const lastPlace = await buttonOf(last, "Deny").boundingBox();
    const pressAt = ({ x, y, width, height }) => page.mouse.click(x + width / 2, y + height / 2);

    await pressAt(places[0]);
    await shown("Allowed once by admin");
    await rig.ops.decide(theirs.id, "deny");
    await shown("Denied by ops");
    for (const place of [...places, lastPlace]) await pressAt(place);
    await shown("Denied by admin");
    expect(await Promise.all([mine, theirs, last].map(rig.status))).toEqual(["allowed", "denied", "denied"]);
  });

  test("an answer in the console and one in chat make a quorum", async () => {
    const { rig, oncall, dm, card, press, button, shown } = await start({ setting });
    const record = await rig.raise({ command: "kubectl delete ns prod" });
    await button("Allow once").click();
    await shown("1 of 2 approvals");
    expect(await rig.status(record)).toBe("pending");

    await press(oncall, await card(dm(oncall), record), "allow-once");
    await shown("Allowed once by");
    expect(await rig.status(record)).toBe("allowed");
  });
});

test("in Firefox, a second tab hears of requests, also once the first is closed", async () => {
  const { rig, page } = await start({ setting: FIREFOX });
  const second = await page.context().newPage();
  await second.goto(rig.url);
  await second.getByText("Nothing is waiting").waitFor();
  await rig.raise();
  await second.locator("article pre", { hasText: "make deploy" }).waitFor();

  await page.close();
  await rig.raise({ command: "npm publish" });
  await expect.poll(() => second.locator("article pre").allTextContents()).toEqual(["make deploy", "npm publish"]);
});
