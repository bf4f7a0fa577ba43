import { expect, test } from "vitest";
import { flawsOf, PHONE } from "../../console/chromium.ts";
import { newLink, openLink } from "../../console/visitor.ts";
import { TOKENS } from "../../rig.ts";
import { start } from "./rig.ts";

test.each([
  ["used", (link, rig) => openLink(rig, link).then(() => link)],
  ["mistyped", (link) => link.slice(0, -1)],
  ["cut off before its secret", (link) => link.replace(/[^/]+$/, "")],
])("a link that was %s says so, and names who is still signed in", async (_, spoil) => {
  const { rig, page, button, shown } = await start({ viewport: PHONE });
  await rig.raise();
  await page.goto(await spoil(await newLink(rig, TOKENS.ops), rig));
  await shown("This link did not sign you in");
  await shown("still signed in as lead (the token admin)");
  expect(await button("Allow once").count()).toBe(0);
  expect(await flawsOf(page)).toEqual([]);

  await button("Continue as lead").click();
  await shown("make deploy");
});

test("the other person's session can be ended from the failed link's page", async () => {
  const { page, link, button, shown } = await start();
  await page.goto(link);
  await button("Sign out").click();
  await shown("Sign in with a link");
  await shown("This link has expired, or has been used");
  expect(await page.context().cookies()).toEqual([]);
});

test("a failed link names nobody if the browser's session has ended too", async () => {
  const { page, link, shown } = await start();
  await page.context().clearCookies();
  await page.goto(link);
  await shown("Sign in with a link");
  await shown("This link has expired, or has been used");
});
