import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { buildConsole, DESKTOP, flawsOf, launchChromium, openPage, PHONE } from "../console/chromium.ts";
import { newLink, openLink, visitorOf } from "../console/visitor.ts";
import { fakeGateway } from "../openclaw/linked.ts";
import { startRig, TOKENS } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { startPostgres } from "./postgres.ts";

let browser = null;
beforeAll(async () => {
  buildConsole();
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** The admin token is the lead's, and production takes both the lead and the on-call. */
async function start({ token, ...options } = {}) {
  const scene = await telegramScene();
  const { lead, oncall } = scene;
  const config = {
    channels: scene.channels([lead, oncall]),
    tools: { exec: { commandHighlighting: true } },
    people: { lead: { ids: [`telegram:${lead.id}`, "token:admin"] }, oncall: { ids: [`telegram:${oncall.id}`] } },
    rules: [{ name: "production", match: { command: "prod" }, approvers: ["lead", "oncall"], quorum: 2 }],
  };
  const rig = await startRig(config);
  const link = await newLink(rig, token);
  const page = await openPage(browser, link, options);
  await page.getByText("Nothing is waiting").waitFor();
  return {
    ...scene,
    config,
    rig,
    link,
    page,
    button: (name) => page.getByRole("button", { name, exact: true }),
    shown: (text) => page.getByText(text).first().waitFor(),
    visit: (name) => page.getByRole("navigation").getByRole("link", { name }).click(),
  };
}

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

test("a request arrives live, and allowing it closes its Telegram card", async () => {
  const { rig, page, lead, dm, card, closed, button, shown } = await start();
  const record = await rig.raise({ command: "make build && ./deploy.sh" });
  const posted = await card(dm(lead), record);
  await shown(`Card posted to telegram/default ${lead.id}`);
  await expect.poll(() => page.locator(".program").allTextContents()).toEqual(["make", "./deploy.sh"]);
  expect(await page.getByRole("timer").textContent()).toMatch(/^(29|30)m.* left$/);

  await button("Allow once").click();
  expect(await closed(dm(lead), posted)).toMatch(/Allowed once.*admin in the console/s);
  await shown("Nothing is waiting");
});

test("a request is denied with a reason by keyboard alone", async () => {
  const { rig, page, shown } = await start();
  const record = await rig.raise();
  await shown("make deploy");
  // From the heading: the id, the three decisions, and then the reason.
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("Not on a Friday\n");
  await expect.poll(() => rig.ops.get(record.id)).toMatchObject({ status: "denied", reason: "Not on a Friday" });
});

test("markup is shown as text, and a hidden character as an escape that typed text cannot pass for", async () => {
  const { rig, page, shown } = await start();
  const markup = '<img src="x" onerror="document.title=1"><b>bold</b>';
  await rig.raise({ command: `echo '${markup}' a\u202Eb \\u{200B}`, cwd: "/srv\nHost: other", agentId: markup });
  await shown("holds hidden characters");
  expect(await page.locator("article pre").textContent()).toBe(`echo '${markup}' a\\u{202E}b \\u{200B}`);
  expect(await page.locator("mark").allTextContents()).toEqual(["\\u{202E}", "\\u{000A}"]);
  expect(await page.locator("main :is(img, b)").count()).toBe(0);
});

test("a long request cannot be allowed until all of it is shown, and then none of it is out of sight", async () => {
  const { rig, page, button } = await start({ viewport: PHONE });
  const command = `echo ${"a".repeat(2000)}${" ".repeat(2000)}${"\n".repeat(50)}; rm -rf build`;
  const record = await rig.raise({ command });
  expect(await button("Allow once").getAttribute("disabled")).not.toBeNull();
  expect(await button("Always allow").getAttribute("disabled")).not.toBeNull();

  await button("Show all 51 lines").click();
  expect(await page.locator("article pre").textContent()).toBe(command);
  const clipped = (parts) =>
    parts.some((part) => part.scrollHeight > part.clientHeight || part.scrollWidth > part.clientWidth);
  expect(await page.locator("article :is(pre, .content)").evaluateAll(clipped)).toBe(false);
  await button("Allow once").click();
  await expect.poll(() => rig.status(record)).toBe("allowed");
});

/** Lets the buttons settle, and then stops the page's clock, so that they cannot settle again. */
async function freeze(page) {
  for (const each of await page.getByRole("button", { name: "Allow once" }).all()) await each.click({ trial: true });
  await page.clock.pauseAt(Date.now() + 10_000);
}

test.each([
  ["the next one, which slides up", 0],
  ["the one before, as the page gets shorter", 2],
])("a press meant for a request that has just ended does not allow %s", async (_, place) => {
  const { rig, page, button, shown } = await start({ viewport: { width: 1280, height: 500 } });
  await page.clock.install();
  const records = [await rig.raise(), await rig.raise({ command: "rm -rf build" }), await rig.raise()];
  await shown("3 requests are waiting");
  await freeze(page);
  await page.evaluate("scrollTo(0, document.documentElement.scrollHeight)");

  await rig.agent.withdraw(records[place].id);
  await shown("Just ended");
  const neighbour = page.getByRole("article").filter({ hasText: "rm -rf build" });
  await neighbour.locator(button("Allow once")).click({ force: true });
  await page.clock.resume();
  await neighbour.locator(button("Deny")).click();
  await expect.poll(() => rig.status(records[1])).toBe("denied");
});

test("a second press after a vote does not land on Deny, which has taken the button's place", async () => {
  const { rig, page, oncall, dm, card, press, button, shown } = await start();
  await page.clock.install();
  const record = await rig.raise({ command: "kubectl delete ns prod" });
  await shown("0 of 2 approvals");
  await freeze(page);

  await button("Allow once").click();
  await shown("Your answer is counted: 1 of 2");
  await button("Deny").click({ force: true });
  await press(oncall, await card(dm(oncall), record), "allow-once");
  expect(await rig.status(record)).toBe("allowed");
});

test("an answer to a gateway's request reaches the gateway", async () => {
  const { rig, config, button, shown } = await start();
  const gateway = await fakeGateway();
  await rig.reload({ ...config, sources: { openclaw: { main: gateway.config } } });
  const id = gateway.raiseExec({ command: "make deploy" });
  await button("Allow once").click();
  await shown("Allowed once by admin in the console.");
  expect(gateway.resolves()).toEqual([{ id, kind: "exec", decision: "allow-once" }]);
});

test("when the reply to an answer is lost, the page reads the record and shows who won", async () => {
  const { rig, page, button, shown } = await start();
  const [won, lost] = [await rig.raise(), await rig.raise({ command: "rm -rf build" })];
  await shown("rm -rf build");
  const loseReply = ({ id }, meanwhile) =>
    page.route(`**/${id}/decision`, (route) => meanwhile(route).then(() => route.abort()));
  await loseReply(won, (route) => route.fetch());
  await loseReply(lost, () => rig.ops.decide(lost.id, "deny"));
  const news = () => page.getByRole("status").textContent();

  await button("Allow once").first().click();
  await expect.poll(news).toContain("Allowed once by admin in the console.");
  await button("Allow once").click();
  await expect.poll(news).toContain("Your answer did not decide this. Denied by ops in the API.");
});

test("what happened while the connection was down appears once it is back", async () => {
  const { rig, config, page, shown } = await start();
  const ended = await rig.raise();
  await shown("make deploy");
  await rig.reload({ ...config, server: { port: Number(new URL(rig.url).port) } });
  await page.route("**/v1/events*", (route) => route.abort());
  await rig.restart();
  await shown("The connection to the server is lost");

  await rig.ops.decide(ended.id, "deny");
  await rig.raise({ command: "npm publish" });
  await page.unrouteAll();
  await expect.poll(() => page.locator("article pre").allTextContents()).toEqual(["npm publish"]);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("an answer in the console is one vote of two, and the timeline shows both", async () => {
  const { rig, page, oncall, dm, card, press, button, shown } = await start();
  const record = await rig.raise({ command: "kubectl delete ns prod" });
  await button("Allow once").click();
  await shown("1 of 2 approvals");
  await shown("oncall: no answer yet");
  expect(await button("Allow once").count()).toBe(0);

  await page.getByRole("link", { name: record.shortId }).click();
  await press(oncall, await card(dm(oncall), record), "allow-always");
  for (const step of ["2 of 2 approvals", "lead answered: Allow once", "oncall answered: Always allow"])
    await shown(step);
  expect(await rig.ops.get(record.id)).toMatchObject({ decision: "allow-once" });
});

test("a token that a rule does not list is told so, and can change neither the request nor the policy", async () => {
  const { rig, page, shown, visit } = await start({ token: TOKENS.ops });
  await rig.raise({ command: "kubectl delete ns prod" });
  await shown("token:ops is not listed");
  expect(await page.getByRole("article").getByRole("button").count()).toBe(0);
  await visit("Policy");
  expect(await page.getByLabel("Security", { exact: true }).isDisabled()).toBe(true);
});

test("the history is searched and filtered", async () => {
  const { rig, page, shown, visit } = await start();
  for (const command of ["npm install", "npm publish", "make deploy"]) {
    const { id } = await rig.raise({ command });
    await rig.ops.decide(id, command === "npm publish" ? "deny" : "allow-once");
  }
  const rows = () => page.locator(".summary").allTextContents();
  await visit("History");
  await page.getByLabel("Search").fill("NPM ");
  await expect.poll(rows).toEqual(["npm publish", "npm install"]);
  await page.getByLabel("Status").selectOption("Denied");
  await expect.poll(rows).toEqual(["npm publish"]);
  await page.getByLabel("Kind").selectOption("Plugin");
  await shown("No request matches");
});

test("a test card is sent, and its answer comes back to the page", async () => {
  const { rig, lead, dm, card, press, button, shown, visit } = await start();
  await visit("Channels");
  await button("Send a test card").click();
  await shown("Waiting for an answer");
  await press(lead, await card(dm(lead), (await rig.ops.list()).items[0]), "allow-once");
  await shown(`Allowed once by ${lead.name}`);
});

test("an allowlist is edited, and an edit that meets another's change is laid over it", async () => {
  const { rig, page, button, shown, visit } = await start();
  const path = join(rig.stateDir, "exec-approvals.json");
  const write = (...allowlist) => writeFileSync(path, JSON.stringify({ version: 1, agents: { main: { allowlist } } }));
  const stored = () => JSON.parse(readFileSync(path, "utf8")).agents.main.allowlist;
  write({ pattern: "rg", lastUsedAt: Date.now() - 7_500_000, lastUsedCommand: "rg TODO" });
  await visit("Policy");
  await button("main").click();
  await shown("Last used 2h ago: rg TODO");
  await button("Remove rg").click();
  await page.getByLabel("Program").fill("git");
  await page.getByLabel("Argument pattern").fill("^status$");
  await button("Add the entry").click();

  write({ pattern: "rg" }, { pattern: "jq" });
  await button("Save").click();
  await shown("Nothing was saved");
  expect(stored()).toEqual([{ pattern: "rg" }, { pattern: "jq" }]);
  expect(await flawsOf(page)).toEqual([]);

  await button("Save").click();
  await shown("The policy is saved");
  expect(stored()).toMatchObject([{ pattern: "jq" }, { pattern: "git", argPattern: "^status$" }]);
});

test.each([
  ["a desktop, in light", { viewport: DESKTOP, colorScheme: "light" }],
  ["a phone, in dark", { viewport: PHONE, colorScheme: "dark" }],
])("axe finds nothing on any page on %s, and none scrolls sideways", async (_, options) => {
  const { rig, page, fake, bot, oncall, dm, shown, visit } = await start(options);
  const check = async (text) => {
    await shown(text);
    expect(await flawsOf(page), text).toEqual([]);
  };
  await check("Nothing is waiting");

  fake.refuse(bot, dm(oncall), "Forbidden: bot was blocked by the user");
  await rig.raise({ title: "Send the newsletter", detail: "a\u200Bb", warnings: ["This cannot be undone."] });
  const record = await rig.raise({ command: "kubectl delete ns prod", cwd: `/srv/${"x".repeat(200)}` });
  await rig.delivered(record);
  await check("0 of 2 approvals");
  await page.getByRole("link", { name: record.shortId }).click();
  await check("The card failed");
  await visit("History");
  await check("Send the newsletter");
  await visit("Channels");
  await check("Last error");
  await visit("Routing");
  await page.getByLabel("Command", { exact: true }).fill("kubectl get ns prod");
  await check(/^Applies$/);
  await visit("Policy");
  await check("In force");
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
