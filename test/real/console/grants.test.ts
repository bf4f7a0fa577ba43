import { expect, test } from "vitest";
import { DESKTOP, flawsOf, PHONE } from "../../console/chromium.ts";
import { TOKENS } from "../../rig.ts";
import { start } from "./rig.ts";

const GO_TEST = { command: "go test ./x", sessionKey: "s1", cwd: "/srv/shop" };

async function open(options) {
  const scene = await start(options);
  const { rig, page, config, lead, dm, say } = scene;
  return {
    ...scene,
    offer: (scope) => page.getByRole("button", { name: scope === "session" ? /for this session/ : /in this project/ }),
    give: async (request, grant = "session") =>
      (await rig.ops.decide((await rig.raise({ ...GO_TEST, ...request })).id, "allow-once", undefined, { grant }))
        .grant,
    async denySession(sessionKey) {
      await rig.reload({ ...config, commands: { ownerAllowFrom: [`telegram:${lead.id}`] } });
      await say(lead, dm(lead), `/exec ${(await rig.raise({ sessionKey })).shortId} security=deny`);
    },
    inForce: async () => (await rig.ops.grants()).items,
    panel: ({ id }) => page.getByRole("article").filter({ hasText: id }),
    places: () =>
      page.locator("main button").evaluateAll((all) => all.map((each) => JSON.stringify(each.getBoundingClientRect()))),
  };
}

test("an offer is taken by keyboard, and a request that it covers names it and its giver", async () => {
  const { rig, page, offer, shown, visit, inForce } = await open();
  await rig.raise(GO_TEST);
  await expect
    .poll(() => offer("project").innerText())
    .toMatch(/^go test … in this project\s+Lasts 30d\s+\/srv\/shop$/);
  await offer("project").press("Enter");
  await shown("Allowed once by admin in the console. Granted: go test … in this project.");
  const [grant] = await inForce();
  expect(grant).toMatchObject({ scope: "project", project: "/srv/shop" });

  await rig.raise({ ...GO_TEST, command: "go test ./y", sessionKey: "s2" });
  await visit("History");
  await page.getByRole("link", { name: /go test \.\/y.*Allowed by a grant/ }).click();
  await shown(`Covered by the grant ${grant.id}, given by token:admin: go test … in this project`);
  await shown("Given by admin in the console");
  await shown("It was answered at once, so no card was sent");
  expect(await flawsOf(page)).toEqual([]);
});

test("a grave effect comes first and looks different, and its request offers no grant", async () => {
  const { rig, page, shown, offer } = await open();
  await rig.raise({ ...GO_TEST, command: "go test ./x && git push" });
  await shown("publish");
  const badges = page.getByRole("list", { name: "Effects" }).locator(".badge");
  expect(await badges.allTextContents()).toEqual(["publish", "run"]);
  expect(await badges.first().getByRole("img", { name: "Grave" }).count()).toBe(1);
  expect(
    new Set(await badges.evaluateAll((all) => all.map((each) => getComputedStyle(each).backgroundColor))).size,
  ).toBe(2);
  expect(await offer("session").count()).toBe(0);
});

test("an offer takes no click as it appears, and none until a long request is unfolded", async () => {
  const { rig, page, offer, inForce, shown } = await open();
  let answers = 0;
  page.on("request", (request) => request.url().endsWith("/decision") && answers++);
  await page.evaluate(() => {
    globalThis.clicked = new Promise((resolve) =>
      new MutationObserver((_, observer) => {
        const button = document.querySelector(".offers button");
        if (!button) return;
        observer.disconnect();
        resolve(button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 })));
      }).observe(document.body, { childList: true, subtree: true }),
    );
  });
  const first = await rig.raise(GO_TEST);
  await page.evaluate("clicked");
  await rig.agent.withdraw(first.id);
  await shown("Withdrawn");
  expect(answers).toBe(0);

  await rig.raise({ ...GO_TEST, command: "go test ./x\n".repeat(30) });
  await shown("Show all of it before you allow it");
  expect(await offer("session").evaluate((button) => button.disabled)).toBe(true);
  await page.getByRole("button", { name: /^Show all/ }).click();
  await offer("session").click();
  await expect.poll(inForce).toMatchObject([{ scope: "session" }]);
});

test.each([
  ["a desktop", DESKTOP],
  ["a phone", PHONE],
])("on %s, no button moves when durations load or a request above ends with a grant", async (_, viewport) => {
  const { rig, page, shown, places } = await open({ viewport });
  const gate = Promise.withResolvers();
  await page.route("**/offers", (route) => gate.promise.then(() => route.continue()));
  const first = await rig.raise(GO_TEST);
  await shown(first.shortId);
  await shown((await rig.raise({ ...GO_TEST, sessionKey: "s2" })).shortId);
  const before = await places();
  gate.resolve();
  await shown("Lasts 8h");
  await rig.ops.decide(first.id, "allow-once", undefined, { grant: "session" });
  await shown("Granted:");
  // The first is now Clear, beside the heading.
  expect((await places()).slice(1)).toEqual(before);
});

test("when someone else allows it first, the page does not claim a grant", async () => {
  const { rig, page, offer, shown, inForce } = await open();
  const { id } = await rig.raise(GO_TEST);
  await page.route("**/decision", (route) => rig.admin.decide(id, "allow-once").then(() => route.continue()));
  await offer("session").click();
  await shown("No grant was made");
  expect(await inForce()).toEqual([]);
});

test("the Grants page follows use, new grants and ends, and no button moves", async () => {
  const { rig, give, visit, shown, panel, places } = await open({ viewport: PHONE });
  const [first, second] = [await give({}), await give({ sessionKey: "s2" })];
  await visit("Grants");
  await shown("Never used");
  const before = (await places()).slice(0, 2);

  await rig.raise(GO_TEST);
  await panel(first).getByText("Used once, just now").waitFor();
  await rig.ops.revokeGrant(first.id);
  await panel(first).getByText("No longer in force").waitFor();
  await panel(await give({ sessionKey: "s3" })).waitFor();
  expect((await places()).slice(0, 2)).toEqual(before);

  await panel(second).getByRole("button", { name: "Revoke" }).press("Enter");
  await panel(second).getByText("No longer in force").waitFor();
  expect((await rig.raise({ ...GO_TEST, sessionKey: "s2" })).status).toBe("pending");
});

test("Revoke all asks first, and leaves a denied session to an admin", async () => {
  const { page, give, denySession, visit, shown, button, inForce, panel } = await open({ token: TOKENS.ops });
  const grant = await give({});
  await denySession("s9");
  await visit("Grants");
  await shown("Only an admin can end it");
  await button("Revoke all…").dblclick();
  await button("Revoke all…").click();
  expect(await inForce()).toHaveLength(2);
  await button("Revoke them").click();
  await panel(grant).getByText("No longer in force").waitFor();
  expect(await inForce()).toMatchObject([{ type: "deny-all" }]);
  expect(await page.evaluate("document.activeElement.textContent")).toBe("Revoke all…");
});

test("a revoke that does not reach the server says so, and the grant stays in force", async () => {
  const { page, give, visit, shown, button, inForce } = await open();
  await give({});
  await visit("Grants");
  await page.route("**/v1/grants/*", (route) => route.abort());
  await button("Revoke").click();
  await shown("The server cannot be reached");
  expect(await page.getByText("No longer in force").count()).toBe(0);
  expect(await inForce()).toHaveLength(1);
});

test.each([
  ["a desktop, in light", { viewport: DESKTOP, colorScheme: "light" }],
  ["a phone, in dark", { viewport: PHONE, colorScheme: "dark" }],
])("on %s, a long label with markup is shown whole as text, and axe finds nothing", async (_, options) => {
  const { rig, page, offer, shown, visit, denySession } = await open(options);
  const toolName = `<b>mail</b>\u202E${"x".repeat(200)}`;
  const label = `${toolName.replace("\u202E", "\\u{202E}")} for this session`;
  await rig.raise({ command: "go test ./x; rm -rf ~/old; frobnicate" });
  await rig.raise({ title: "Send it", toolName, sessionKey: "<i>s</i>" });
  await page.locator('.offers [aria-disabled="false"]').waitFor();
  expect(await offer("session").innerText()).toContain(label);
  expect(await offer("session").evaluate((button) => button.scrollHeight - button.clientHeight)).toBe(0);
  expect(await flawsOf(page)).toEqual([]);

  await offer("session").click();
  await denySession("s9");
  await visit("Grants");
  await shown("Override: denies all");
  expect(await page.getByRole("heading", { level: 2 }).first().textContent()).toBe(label);
  expect(await page.locator("main :is(b, i)").count()).toBe(0);
  expect(await flawsOf(page)).toEqual([]);
});

test("the Routing page gives a command's effects, and marks each rule that they match", async () => {
  const { rig, config, page, visit, shown } = await open();
  const rules = [
    { name: "shared", match: { effect: ["publish"] }, approvers: ["lead"] },
    { name: "lossy", match: { effect: ["destroy"] }, decisions: ["allow-once", "deny"] },
  ];
  await rig.reload({ ...config, rules });
  await visit("Routing");
  await page.getByLabel("Command", { exact: true }).fill("ls && git -C app push");
  await shown(/^Applies$/);
  expect(await page.getByRole("list", { name: "Effects" }).locator(".badge").allTextContents()).toEqual([
    "publish",
    "read",
  ]);
  expect(await flawsOf(page)).toEqual([]);

  await page.getByLabel("Command", { exact: true }).fill("git push --force");
  await shown("shared and lossy");
  expect(await page.getByText(/^Applies$/).count()).toBe(2);
});
