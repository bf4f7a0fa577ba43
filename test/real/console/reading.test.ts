import { expect, test } from "vitest";
import { sessionNameOf } from "../../../src/model/session-name.ts";
import { flawsOf, PHONE } from "../../console/chromium.ts";
import { start } from "./rig.ts";

test("markup is shown as text, and a hidden character as an escape that typed text cannot pass for", async () => {
  const { rig, page, shown } = await start();
  const markup = '<img src="x" onerror="document.title=1"><b>bold</b>';
  await rig.raise({ command: `echo '${markup}' a\u202Eb \\u{200B}`, cwd: "/srv\nHost: other", agentId: markup });
  await shown("holds hidden characters");
  expect(await page.locator("article pre").textContent()).toBe(`echo '${markup}' a\\u{202E}b \\u{200B}`);
  expect(await page.locator(".content mark").allTextContents()).toEqual(["\\u{202E}", "\\u{000A}"]);
  expect(await page.locator(".offers mark").allTextContents()).toEqual(["\\u{000A}"]);
  expect(await page.locator("main :is(img, b)").count()).toBe(0);
});

test("a long request cannot be allowed until all of it is shown, and then none of it is out of sight", async () => {
  const { rig, page, button } = await start({ viewport: PHONE });
  const command = `echo ${"a".repeat(2000)}${" ".repeat(2000)}${"\n".repeat(50)}; rm -rf build`;
  const record = await rig.raise({ command });
  expect(await button("Allow once").getAttribute("disabled")).not.toBeNull();
  expect(await button("Always allow").getAttribute("disabled")).not.toBeNull();

  await button("Show all 51 lines").click();
  // The button stays, so that Allow cannot take its place under a double click.
  expect(await button("Showing all 51 lines").isVisible()).toBe(true);
  expect(await page.locator("article pre").textContent()).toBe(command);
  const clipped = (parts) =>
    parts.some((part) => part.scrollHeight > part.clientHeight || part.scrollWidth > part.clientWidth);
  expect(await page.locator("article :is(pre, .content)").evaluateAll(clipped)).toBe(false);
  await button("Allow once").click();
  await expect.poll(() => rig.status(record)).toBe("allowed");
});

test("a card says who wants what and why, and sets the agent's words apart from the command", async () => {
  const { rig, page, shown } = await start();
  const context = { agentId: "coder", project: "/srv/shop", branch: "main", subagent: "tester", sessionKey: "s1" };
  const origin = { channel: "slack", to: "C042" };
  await rig.raise({ command: "git push", purpose: "<b>Only</b> reads\u200B", origin, ...context });
  await shown("coder in shop (main) wants to publish: git push");
  expect(await page.locator("article.grave pre").textContent()).toBe("git push");
  expect(await page.locator(".purpose").textContent()).toMatch(/own words<b>Only<\/b> reads\\u\{200B\}$/);
  const text = await page.getByRole("article").textContent();
  for (const part of ["“git push” publishes", "/srv/shop", "tester", "C042", sessionNameOf("s1")]) {
    expect(text).toContain(part);
  }
});

test("a diff is coloured and keeps its tabs, and one of 1 MiB is shown whole before it can be allowed", async () => {
  const { rig, page, button, shown } = await start({ viewport: PHONE, colorScheme: "dark" });
  const small = "@@ -1,2 +1,2 @@\n keep\n-\told\n+\t<b>new</b>\u202E\n";
  const edit = await rig.raise({ title: "Edit", changes: [{ path: "a.go", type: "edit", diff: small }] });
  await shown("holds hidden characters");
  expect(await page.locator("figcaption").textContent()).toBe("Editsa.go+1 −1");
  expect(await page.locator(".diff .removed").textContent()).toBe("-\told\n");
  expect(await page.locator(".diff .added").textContent()).toBe("+\t<b>new</b>\\u{202E}\n");
  const colours = (runs) => new Set(runs.map((run) => getComputedStyle(run).backgroundColor)).size;
  expect(await page.locator(".diff code").evaluateAll(colours)).toBe(3);
  expect(await flawsOf(page)).toEqual([]);
  await rig.ops.decide(edit.id, "deny");
  await button("Clear 1 ended").click();

  const diff = `@@ -1,16384 +1,16384 @@\n${`-${"a".repeat(30)}\n+${"b".repeat(30)}\n`.repeat(16_384)}`;
  const record = await rig.raise({ title: "Write", changes: [{ path: "big", type: "overwrite", diff }] });
  await shown("Overwrites");
  expect(await button("Allow once").getAttribute("disabled")).not.toBeNull();
  await page.locator(".unfold").click();
  expect((await page.locator(".diff").textContent()) === diff).toBe(true);
  await page.locator(".answer .primary").click();
  await expect.poll(() => rig.status(record)).toBe("allowed");
});

test("a critical request stands out, in words and in colour", async () => {
  const { rig, page, shown } = await start();
  await rig.raise({ title: "Send the newsletter", severity: "warning" });
  await rig.raise({ title: "Drop the database", severity: "critical" });
  await shown("Drop the database");
  const cards = page.getByRole("article");
  const headings = await cards.getByRole("heading").allTextContents();
  expect(headings.map((text) => text.includes("Critical"))).toEqual([false, true]);
  const [usual, critical] = await cards.evaluateAll((all) => all.map((each) => getComputedStyle(each).borderColor));
  expect(critical).not.toBe(usual);
  expect(await flawsOf(page)).toEqual([]);
});
