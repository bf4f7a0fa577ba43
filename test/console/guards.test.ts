import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { startRig, TOKENS, withServer } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { newLink, openLink, rawCall, signIn } from "./visitor.ts";

const READER = { name: "reader", token: "reader-token-0123456789abcdef", scopes: ["read"] };

async function start({ server, ...config } = {}) {
  const tokens = [...withServer({}).server.tokens, READER];
  const channels = (await telegramScene()).channels();
  const rig = await startRig({ channels, server: { tokens, ...server }, ...config });
  const record = await rig.delivered(await rig.raise());
  const allow = (visitor, headers) =>
    visitor.call("POST", `/v1/approvals/${record.id}/decision`, { decision: "allow-once" }, headers);
  return { rig, record, allow };
}

const pagesOf = ({ id }) =>
  ["session", "channels", "rules", "policy", `approvals/${id}/spans`, `approvals/${id}/excluded`].map(
    (path) => `/console/${path}`,
  );

test("a session's answer is recorded as its token's, given in the console", async () => {
  const { rig, allow } = await start();
  expect((await allow(await signIn(rig, TOKENS.ops))).json).toMatchObject({
    status: "allowed",
    decidedBy: { channel: "token", id: "ops", via: "console" },
  });
});

test("one person in the console and the API is one vote", async () => {
  const { rig, record, allow } = await start({
    people: { lead: { ids: ["token:ops"] }, oncall: { ids: ["token:admin"] } },
    rules: [{ name: "everything", quorum: 2 }],
  });
  await rig.ops.decide(record.id, "allow-once");
  expect((await allow(await signIn(rig, TOKENS.ops))).json).toMatchObject({
    status: "pending",
    votes: [{ person: "lead" }],
  });
  expect((await allow(await signIn(rig, TOKENS.admin))).json.status).toBe("allowed");
});

test("a change from any origin but the console's own is refused", async () => {
  const { rig, record, allow } = await start();
  const [visitor, link] = [await signIn(rig), await newLink(rig)];
  for (const origin of [undefined, "null", "https://elsewhere.example.org", "http://127.0.0.1:1"]) {
    expect((await allow(visitor, { origin })).json.code).toBe("wrong-origin");
    expect((await openLink(rig, link, { origin })).json.code).toBe("wrong-origin");
  }
  expect(await rig.status(record)).toBe("pending");
  expect((await openLink(rig, link)).status).toBe(201);
});

test("the console is served under an address, localhost or the public name, and no other", async () => {
  const { rig, allow } = await start({ server: { publicUrl: "https://approvals.example.org" } });
  const visitor = await signIn(rig);
  const under = (host, path) => visitor.call("GET", path, undefined, { host });
  for (const path of ["/", "/console/session", "/v1/approvals"]) {
    expect(await under("elsewhere.example.org", path)).toMatchObject({
      status: 403,
      text: expect.stringContaining("set server.publicUrl"),
    });
  }
  for (const host of ["localhost:8737", "[::1]:8737", "approvals.example.org"]) {
    expect((await under(host, "/console/session")).status).toBe(200);
  }
  const proxied = { host: "approvals.example.org", origin: "https://approvals.example.org" };
  expect((await allow(visitor, proxied)).json.status).toBe("allowed");
});

test("the page may load only its own files, and may not be framed", async () => {
  const { rig } = await start();
  const { headers } = await rawCall(rig.url, "GET", "/");
  const policy = headers["content-security-policy"];
  expect(policy.split("; ")).toEqual(
    expect.arrayContaining(["default-src 'none'", "script-src 'self'", "base-uri 'none'", "frame-ancestors 'none'"]),
  );
  expect(policy).not.toMatch(/unsafe|\*|data:/);
  expect(headers).toMatchObject({ "x-content-type-options": "nosniff", "cache-control": "no-store" });
});

test("no GET changes anything", async () => {
  const { rig, record } = await start();
  const [visitor, link] = [await signIn(rig), await newLink(rig)];
  const state = async () => [await rig.ops.list(), await rig.timeline(record), readdirSync(rig.stateDir)];
  const before = await state();

  await visitor.call("GET", "/");
  for (const path of [...pagesOf(record), `/console/session?link=${link.split("/").at(-1)}`]) {
    expect((await visitor.call("GET", path)).status).toBe(200);
  }
  const changes = ["decision?decision=allow-once", "withdraw"].map((verb) => `/v1/approvals/${record.id}/${verb}`);
  for (const path of [...changes, "/console/links", "/console/test-card?account=telegram/default"]) {
    expect((await visitor.call("GET", path)).status).toBe(404);
  }
  expect(await state()).toEqual(before);
  expect((await openLink(rig, link)).status).toBe(201);
});

test("nothing is read without a session, or with an agent's token", async () => {
  const { rig, record } = await start();
  for (const path of pagesOf(record)) {
    expect((await rawCall(rig.url, "GET", path)).status).toBe(401);
    expect((await rig.call("GET", path, { token: TOKENS.agent })).status).toBe(403);
  }
});

test("a session has its token's scopes and no more", async () => {
  const { rig, record, allow } = await start();
  const [reader, ops] = [await signIn(rig, READER.token), await signIn(rig, TOKENS.ops)];
  expect(await reader.get("/console/session")).toMatchObject({ mayDecide: false, isAdmin: false });
  expect((await allow(reader)).status).toBe(403);
  expect(await rig.status(record)).toBe("pending");

  const { hash } = await ops.get("/console/policy");
  const loosen = { hash, edits: [{ agent: null, knobs: { security: "full" } }] };
  expect((await ops.call("POST", "/console/policy/check", loosen.edits[0])).status).toBe(403);
  expect((await ops.call("PUT", "/console/policy", loosen)).status).toBe(403);
  expect((await ops.call("POST", "/console/test-card", { account: "telegram/default" })).status).toBe(403);
  expect((await ops.get("/console/policy")).hash).toBe(hash);
});
