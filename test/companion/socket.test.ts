import { createHmac } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createCompanionClient } from "../../src/client/companion.ts";
import { NotConnectedError } from "../../src/client/errors.ts";
import { serveCompanions } from "../../src/server/companion-socket.ts";
import { startServe } from "../process.ts";
import { scratchFolder, startRig, TOKENS, withServer } from "../rig.ts";

/** No chat takes a request, so only a connected operator keeps it pending. */
const NO_CHAT = { channels: { terminal: { enabled: false } } };
const ALLOW = { decision: "allow-once" };

const pathIn = ({ stateDir }) => join(stateDir, "companion.sock");
const proofFor = (token, challenge) =>
  createHmac("sha256", token).update(`countersign-companion:${challenge}`).digest("hex");

/** A connection that speaks the protocol as docs/approving/companion.md gives it. */
async function dial(server) {
  const socket = connect(pathIn(server)).on("error", () => {});
  onTestFinished(() => void socket.destroy());
  let heard = "";
  socket.setEncoding("utf8").on("data", (text) => (heard += text));
  await expect.poll(() => heard).toMatch(/^[\da-f]{64}\n$/);
  const challenge = heard.trim();
  async function say(text) {
    heard = "";
    socket.write(text);
    await expect.poll(() => heard).toContain("\n");
    return heard;
  }
  return { socket, challenge, say, prove: (token) => say(`${proofFor(token, challenge)}\n`) };
}

async function watch({ stateDir }, token) {
  const client = createCompanionClient(stateDir, token);
  const stop = new AbortController();
  const seen = { operator: "", records: [] };
  const watcher = {
    onOpen: (operator, records) => Object.assign(seen, { operator, records }),
    onRecord: (record) => seen.records.push(record),
  };
  const ended = client.watch(watcher, stop.signal).catch((error) => error);
  onTestFinished(() => stop.abort());
  await expect.poll(() => seen.operator).not.toBe("");
  return { client, seen, ended, leave: () => stop.abort() };
}

const LIST = "GET /v1/approvals HTTP/1.1\r\nHost: localhost\r\n\r\n";

test("the socket is its owner's alone, and goes when the server stops, even with a challenge open", async () => {
  const rig = await startRig(NO_CHAT);
  expect(statSync(pathIn(rig)).isSocket()).toBe(true);
  expect(statSync(pathIn(rig)).mode & 0o777).toBe(0o600);
  const [{ socket }, { ended }] = [await dial(rig), await watch(rig, TOKENS.ops)];
  await rig.stop();
  await ended;
  await expect.poll(() => socket.destroyed).toBe(true);
  expect(existsSync(pathIn(rig))).toBe(false);
  await expect(createCompanionClient(rig.stateDir, TOKENS.ops).decide("x", ALLOW)).rejects.toThrow(NotConnectedError);
});

test("a proof opens the API once, and is refused on any other connection", async () => {
  const rig = await startRig(NO_CHAT);
  const first = await dial(rig);
  expect(await first.prove(TOKENS.ops)).toBe("ok ops\n");
  expect(await first.say(LIST)).toContain("200 OK");

  const second = await dial(rig);
  expect(await second.say(`${proofFor(TOKENS.ops, first.challenge)}\n`)).toBe("refused wrong\n");
  await expect.poll(() => second.socket.destroyed).toBe(true);
});

test("a late proof is refused", async () => {
  const rig = await startRig(NO_CHAT);
  const { prove } = await dial(rig);
  await rig.skip(5000);
  expect(await prove(TOKENS.ops)).toBe("refused late\n");
});

test.each([
  ["the token itself", `${TOKENS.admin}\n`],
  ["an empty line", "\n"],
  ["a call with a Bearer token", LIST.replace("\r\n\r\n", `\r\nAuthorization: Bearer ${TOKENS.admin}\r\n\r\n`)],
  ["a line with no end", "a".repeat(2000)],
])("%s is no proof", async (_, text) => {
  const { say } = await dial(await startRig(NO_CHAT));
  expect(await say(text)).toBe("refused wrong\n");
});

test("an unknown token, a requester's token and a missing one are each told what to set", async () => {
  const { stateDir } = await startRig(NO_CHAT);
  const decideWith = (token) => createCompanionClient(stateDir, token).decide("x", ALLOW);
  await expect(decideWith("another-token")).rejects.toThrow(/does not know this token.*COUNTERSIGN_TOKEN/);
  await expect(decideWith(TOKENS.agent)).rejects.toThrow("the scopes read and approvals");
  await expect(decideWith(undefined)).rejects.toThrow(/no .*admin\.token.*COUNTERSIGN_TOKEN/);
});

test("a connection loses its rights when a reload changes its token", async () => {
  const rig = await startRig(NO_CHAT);
  const { prove, say } = await dial(rig);
  await prove(TOKENS.ops);
  const { ended } = await watch(rig, TOKENS.ops);
  const tokens = withServer({}).server.tokens.map((each) => ({ ...each, token: `${each.token}-new` }));
  await rig.reload({ ...NO_CHAT, server: { tokens } });
  expect(await say(LIST)).toContain("401 Unauthorized");
  await ended;
});

test("a connected companion can be asked, and answers under its token's name", async () => {
  const rig = await startRig(NO_CHAT);
  expect((await rig.raise()).status).toBe("undeliverable");
  const { client, seen, leave } = await watch(rig, TOKENS.ops);
  expect(seen).toEqual({ operator: "ops", records: [] });

  const { id, status } = await rig.raise();
  expect(status).toBe("pending");
  await expect.poll(() => seen.records.at(-1)).toMatchObject({ id, status });
  const decidedBy = { channel: "token", id: "ops", via: "api", companion: true };
  expect(await client.decide(id, { decision: "deny", reason: "not now" })).toMatchObject({ decidedBy });
  await expect.poll(() => seen.records.at(-1)).toMatchObject({ id, status: "denied", reason: "not now" });
  expect(await rig.timeline({ id })).toContainEqual(expect.objectContaining({ type: "answered", actor: "token:ops" }));

  leave();
  await expect.poll(async () => (await rig.raise()).status).toBe("undeliverable");
});

test("rules and quorums hold, and one person has one vote on the socket and the API together", async () => {
  const people = { lead: { ids: ["token:ops"] }, oncall: { ids: ["token:admin"] } };
  const rules = [
    { name: "pair", match: { command: "deploy" }, approvers: ["lead", "oncall"], quorum: 2 },
    { name: "oncall-only", approvers: ["oncall"] },
  ];
  const rig = await startRig({ ...NO_CHAT, people, rules });
  const { client } = await watch(rig, TOKENS.ops);
  const [paired, barred] = [await rig.raise(), await rig.raise({ command: "reboot" })];

  await expect(client.decide(barred.id, ALLOW)).rejects.toThrow("The rule oncall-only does not list");
  expect((await client.decide(paired.id, ALLOW)).status).toBe("pending");
  expect((await rig.ops.decide(paired.id, "allow-once")).status).toBe("pending");
  const second = await watch(rig, TOKENS.admin);
  expect(second.seen.records.map(({ id }) => id)).toEqual([paired.id, barred.id]);
  expect((await second.client.decide(paired.id, ALLOW)).status).toBe("allowed");
});

test("the socket that a killed server left is replaced", async () => {
  const server = await startServe(NO_CHAT);
  await server.kill();
  expect(existsSync(pathIn(server))).toBe(true);
  const rig = await startRig(NO_CHAT, { stateDir: server.stateDir });
  expect(await (await dial(rig)).prove(TOKENS.ops)).toBe("ok ops\n");
});

test("a second server leaves the first one's socket alone, as it starts and as it stops", async () => {
  const rig = await startRig(NO_CHAT);
  const warnings = [];
  // Two servers share a state folder only on PostgreSQL, so the second is no more than its socket here.
  const close = await serveCompanions({ stateDir: rig.stateDir, log: { warn: (text) => warnings.push(text) } });
  await close();
  expect(warnings).toEqual([expect.stringContaining("another server is listening")]);
  expect(await (await dial(rig)).prove(TOKENS.ops)).toBe("ok ops\n");
});

test("a file in the socket's place is kept, and the server starts", async () => {
  const stateDir = scratchFolder();
  writeFileSync(pathIn({ stateDir }), "notes");
  const rig = await startRig(NO_CHAT, { stateDir });
  expect(rig.logged).toContainEqual(expect.stringContaining("is not a socket"));
  await rig.stop();
  expect(readFileSync(pathIn(rig), "utf8")).toBe("notes");
});

test("the server starts in a folder whose path is too long for a socket, and both ends say so", async () => {
  const parent = scratchFolder();
  const rig = await startRig(NO_CHAT, { stateDir: join(parent, "é".repeat(50)) });
  expect(rig.logged).toContainEqual(expect.stringContaining("Use a shorter state folder"));
  expect(readdirSync(parent)).toHaveLength(1);
  expect(() => createCompanionClient(rig.stateDir)).toThrow("Use a shorter state folder");
});
