import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { KEY_HEADER } from "../../src/server/console/protocol.ts";
import { runCli, startServe } from "../process.ts";
import { startRig, TOKENS, withServer } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { newLink, openLink, signIn, visitorOf } from "./visitor.ts";

async function start(server = {}) {
  const config = { channels: (await telegramScene()).channels(), server };
  return { config, rig: await startRig(config) };
}

const statusOf = async (visitor) => (await visitor.call("GET", "/console/session")).status;

test("serve prints a link for the admin token, and the console command prints one for its own", async () => {
  const server = await startServe({});
  const printed = /http\S+#\/sign-in\/\S+/.exec(server.run.stdout)[0];
  const first = visitorOf(server, await openLink(server, printed));
  expect(await first.get("/console/session")).toMatchObject({ name: "admin", isAdmin: true });

  const { stdout } = await runCli(["console"], { stateDir: server.stateDir, env: { COUNTERSIGN_TOKEN: TOKENS.ops } });
  const second = visitorOf(server, await openLink(server, stdout.trim()));
  expect(await second.get("/console/session")).toMatchObject({ name: "ops", mayDecide: true, isAdmin: false });
});

test("a link works once, even when it is opened several times at the same moment", async () => {
  const { rig } = await start();
  const link = await newLink(rig);
  const replies = await Promise.all([1, 2, 3, 4].map(() => openLink(rig, link)));
  expect(replies.map(({ status }) => status).sort()).toEqual([201, 410, 410, 410]);
});

test("a link lasts ten minutes, and a session a week", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const skipAhead = (ms) => vi.setSystemTime(Date.now() + ms);
  const { rig } = await start();
  const [visitor, link] = [await signIn(rig), await newLink(rig)];
  skipAhead(10 * 60_000);
  expect((await openLink(rig, link)).json.code).toBe("link-spent");
  expect(await statusOf(visitor)).toBe(200);
  skipAhead(7 * 86_400_000);
  expect(await statusOf(visitor)).toBe(401);
});

test("the cookie is HttpOnly and SameSite, and Secure behind HTTPS", async () => {
  const { rig, config } = await start();
  const flags = async () => (await openLink(rig, await newLink(rig))).headers["set-cookie"][0].split("; ").slice(1);
  const always = ["Max-Age=604800", "Path=/", "HttpOnly", "SameSite=Strict"];
  expect(await flags()).toEqual(always);

  await rig.reload({ ...config, server: { publicUrl: "https://approvals.example.org/" } });
  expect(await flags()).toEqual([...always, "Secure"]);
  expect(await newLink(rig)).toMatch(/^https:\/\/approvals\.example\.org\/#\/sign-in\/[\w-]{32}$/);
});

test("neither the cookie nor the page's key is a session by itself", async () => {
  const { rig } = await start();
  const [visitor, other] = [await signIn(rig), await signIn(rig)];
  for (const headers of [{ cookie: undefined }, { [KEY_HEADER]: undefined }, { cookie: other.sessionHeaders.cookie }]) {
    expect((await visitor.call("GET", "/v1/approvals", undefined, headers)).status).toBe(401);
  }
});

test("links and sessions outlive a restart, and neither the store nor the log holds their secrets", async () => {
  const { rig } = await start();
  const [visitor, link] = [await signIn(rig), await newLink(rig)];
  await rig.stop();
  const files = readdirSync(rig.stateDir, { withFileTypes: true }).filter((entry) => entry.isFile());
  const kept = [...files.map(({ name }) => readFileSync(join(rig.stateDir, name), "latin1")), ...rig.logged].join();
  for (const secret of [
    link.split("/").at(-1),
    visitor.sessionHeaders[KEY_HEADER],
    visitor.sessionHeaders.cookie.split("=")[1],
  ]) {
    expect(kept).not.toContain(secret);
  }

  await rig.start();
  expect(await statusOf(visitor)).toBe(200);
  expect((await openLink(rig, link)).status).toBe(201);
});

test("signing out ends that session and no other", async () => {
  const { rig } = await start();
  const [visitor, other] = [await signIn(rig), await signIn(rig)];
  expect((await visitor.call("DELETE", "/console/session")).headers["set-cookie"][0]).toContain("Max-Age=0");
  expect([await statusOf(visitor), await statusOf(other)]).toEqual([401, 200]);
});

test("signing in again ends the browser's earlier session", async () => {
  const { rig } = await start();
  const earlier = await signIn(rig);
  const later = visitorOf(rig, await openLink(rig, await newLink(rig), earlier.sessionHeaders));
  expect([await statusOf(earlier), await statusOf(later)]).toEqual([401, 200]);
});

test.each([
  ["value", { token: "another-token-0123456789abcdef" }],
  ["scopes", { scopes: ["admin"] }],
])("a reload that changes a token's %s ends its sessions and links", async (_, change) => {
  const { rig, config } = await start();
  const [ops, admin, link] = [await signIn(rig, TOKENS.ops), await signIn(rig), await newLink(rig, TOKENS.ops)];
  const tokens = withServer({}).server.tokens.map((each) => (each.name === "ops" ? { ...each, ...change } : each));
  await rig.reload({ ...config, server: { tokens } });
  expect([await statusOf(ops), await statusOf(admin), (await openLink(rig, link)).status]).toEqual([401, 200, 410]);
});

test("an event stream says nothing more once its session has ended", async () => {
  const { rig } = await start();
  const visitor = await signIn(rig);
  const stream = await fetch(`${rig.url}/v1/events`, { headers: visitor.sessionHeaders });
  expect(stream.status).toBe(200);
  await visitor.call("DELETE", "/console/session");
  const { id } = await rig.raise();
  expect(await stream.text()).not.toContain(id);
});

test("an agent's token cannot make a link, nor can a session", async () => {
  const { rig } = await start();
  expect((await rig.call("POST", "/console/links", { token: TOKENS.agent })).status).toBe(403);
  expect((await (await signIn(rig)).call("POST", "/console/links")).status).toBe(403);
});
