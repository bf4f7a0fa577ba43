import { expect, test } from "vitest";
import { newLink } from "../../console/visitor.ts";
import { TOKENS } from "../../rig.ts";
import { start } from "./rig.ts";

/** A browser with this many tabs on the inbox. `streams` gives the tab behind each open event stream. */
async function startTabs(count) {
  const started = await start();
  const { page, rig } = started;
  const context = page.context();
  // Plain HTTP at a LAN address has no Web Locks.
  await context.addInitScript("delete Navigator.prototype.locks");
  const open = new Set();
  context.on("request", (request) => request.url().includes("/v1/events") && open.add(request));
  for (const end of ["requestfinished", "requestfailed"]) context.on(end, (request) => open.delete(request));

  await page.close();
  const tabs = [];
  while (tabs.length < count) tabs.push(await context.newPage());
  await Promise.all(tabs.map((tab) => tab.goto(rig.url, { waitUntil: "commit" })));
  const allShow = (text, which = tabs) => Promise.all(which.map((tab) => tab.getByText(text).first().waitFor()));
  await allShow("Nothing is waiting");
  const streams = () => [...open].map((request) => request.frame().page()).filter((tab) => !tab.isClosed());
  const leader = async () => {
    await expect.poll(() => streams().length).toBe(1);
    return streams()[0];
  };
  return { ...started, context, tabs, allShow, streams, leader };
}

test("seven tabs share one stream, and an answer in one shows in all", async () => {
  const { rig, tabs, allShow, leader } = await startTabs(7);
  const first = await leader();
  await rig.raise();
  await allShow("make deploy");
  const follower = tabs.find((tab) => tab !== first);
  await follower.getByRole("button", { name: "Allow once" }).click();
  await allShow("Allowed once");
  await leader();
});

test("another tab takes the stream over when its tab closes", async () => {
  const { rig, tabs, allShow, leader } = await startTabs(3);
  const first = await leader();
  await first.close();
  await rig.raise();
  await allShow(
    "make deploy",
    tabs.filter((tab) => tab !== first),
  );
  await leader();
});

test("a tab that is about to be frozen hands its stream over", async () => {
  const { leader } = await startTabs(2);
  const first = await leader();
  // Playwright keeps every tab visible, and Chromium freezes only hidden ones.
  await first.evaluate('document.dispatchEvent(new Event("freeze"))');
  await expect.poll(async () => (await leader()) === first).toBe(false);
});

test("another tab takes the stream over when its tab hangs, and that one catches up later", async () => {
  const { rig, context, tabs, allShow, leader } = await startTabs(3);
  const first = await leader();
  const others = tabs.filter((tab) => tab !== first);
  const devtools = await context.newCDPSession(first);
  await devtools.send("Debugger.enable");
  const paused = new Promise((resolve) => devtools.once("Debugger.paused", resolve));
  await devtools.send("Debugger.pause");
  await paused;
  await rig.raise();
  await allShow("make deploy", others);

  await devtools.send("Debugger.resume");
  await rig.raise({ command: "npm publish" });
  await allShow("2 requests are waiting");
  await leader();
});

test("every tab says that the connection is lost, and all share one stream once it is back", async () => {
  const { rig, config, allShow, leader } = await startTabs(3);
  await rig.reload({ ...config, server: { port: Number(new URL(rig.url).port) } });
  await rig.stop();
  await allShow(/Reconnecting/);
  await rig.start();
  await rig.raise();
  await allShow("make deploy");
  await leader();
});

test("every tab follows a new sign-in, and no stream outlasts a sign-out", async () => {
  const { rig, tabs, allShow, streams, leader } = await startTabs(3);
  await tabs[1].goto(await newLink(rig, TOKENS.ops));
  await allShow(/^ops$/);
  await rig.raise();
  await allShow("make deploy");
  await leader();

  await tabs[2].getByRole("button", { name: "Sign out" }).click();
  await allShow("Sign in with a link");
  await expect.poll(() => streams().length).toBe(0);
});
