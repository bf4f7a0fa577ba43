import { expect, test } from "vitest";
import { flawsOf } from "../../console/chromium.ts";
import { fakeGateway } from "../../openclaw/linked.ts";
import { TOKENS } from "../../rig.ts";
import { start } from "./rig.ts";

test("a request arrives live, and allowing it closes its Telegram card", async () => {
  const { rig, page, lead, dm, card, closed, button, shown } = await start();
  const record = await rig.raise({ command: "make build && ./deploy.sh" });
  const posted = await card(dm(lead), record);
  await page.getByText("2 cards posted").click();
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
  // From the heading: the search, the id, the three decisions, and then the reason.
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("Not on a Friday");
  await page.keyboard.press("Control+Enter");
  await expect.poll(() => rig.ops.get(record.id)).toMatchObject({ status: "denied", reason: "Not on a Friday" });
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
  const news = () => page.getByRole("article").getByRole("status").allTextContents();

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
  await expect.poll(() => page.locator("article pre").allTextContents()).toEqual(["make deploy", "npm publish"]);
  await page.getByRole("article").first().getByText("Denied by ops").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("an answer in the console is one vote of two, and the timeline shows both", async () => {
  const { rig, page, oncall, dm, card, press, button, shown } = await start();
  const record = await rig.raise({ command: "kubectl delete ns prod" });
  await button("Allow once").click();
  await shown("1 of 2 approvals");
  await shown("oncall: no answer yet");
  expect(await button("Allow once").isDisabled()).toBe(true);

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

test.each([
  ["id in upper case", ({ id }) => id.toUpperCase()],
  ["short id in upper case", ({ shortId }) => shortId.toUpperCase()],
])("a request that is opened by its %s shows its answer", async (_, idOf) => {
  const { rig, page, button, shown } = await start();
  const record = await rig.raise();
  await page.goto(`${rig.url}/#/history/${idOf(record)}`);
  await shown("Timeline");
  await button("Deny").click();
  await shown("Denied by admin in the console");
  expect(await button("Allow once").count()).toBe(0);
});

test("a request's own page shows its outcome once, and the whole of a long reason", async () => {
  const { rig, page, shown } = await start();
  const inCard = (text) => page.getByRole("article").getByText(text).count();
  for (const reason of ["Not today", `${"Not today. ".repeat(20)}Ask on Monday.`]) {
    const record = await rig.raise();
    await page.goto(`${rig.url}/#/history/${record.id}`);
    await shown(record.id);
    await rig.ops.decide(record.id, "deny", reason);
    await shown("Denied by ops");
    expect([await inCard("Denied by ops"), await inCard(reason)]).toEqual([1, 1]);

    await page.reload();
    await shown("Denied by ops");
    expect([await inCard("Denied by ops"), await inCard(reason)]).toEqual([1, 1]);
  }
});

test("a reason may have several lines, and one that is too long is kept whole and not sent", async () => {
  const { rig, page, button, shown } = await start();
  const record = await rig.raise();
  await button("Deny with a reason…").click();
  await page.keyboard.insertText("x".repeat(5000));
  await shown("Too long by 904");
  expect(await page.getByLabel("Reason").inputValue()).toHaveLength(5000);
  for (const name of ["Deny", "Deny with this reason"]) expect(await button(name).isDisabled()).toBe(true);
  expect(await flawsOf(page)).toEqual([]);

  await page.getByLabel("Reason").clear();
  await page.keyboard.type("Not today.\nAsk on Monday.");
  await button("Deny with this reason").click();
  await expect.poll(() => rig.ops.get(record.id)).toMatchObject({ reason: "Not today.\nAsk on Monday." });
  await page.getByRole("link", { name: record.shortId }).click();
  expect(await page.locator(".timeline q").textContent()).toBe("Not today.\nAsk on Monday.");
});

test("both people who approved are named in the inbox, the history and the timeline", async () => {
  const { rig, page, oncall, dm, card, press, button, shown, visit } = await start();
  const record = await rig.raise({ command: "kubectl delete ns prod" });
  await button("Allow once").click();
  await shown("1 of 2 approvals");
  await press(oncall, await card(dm(oncall), record), "allow-once");
  const both = new RegExp(`admin in the console and .*${oncall.id}`);
  await page.getByRole("article").getByText(both).waitFor();
  await visit("History");
  await page.getByRole("link", { name: both }).click();
  await page.locator(".timeline").getByText(both).waitFor();
});
