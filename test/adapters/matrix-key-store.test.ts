import { readFileSync } from "node:fs";
import { deserialize } from "node:v8";
import { indexedDB } from "fake-indexeddb";
import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { KeyStore } from "../../adapters/matrix/encryption/key-store.ts";
import { connect, scene } from "../fakes/matrix/connected.ts";
import { recordingHost } from "./host.ts";

const DAY_MS = 24 * 3600_000;
const MEGOLM = { algorithm: "m.megolm.v1.aes-sha2" };
const ROOM_KEYS = "inbound_group_sessions3";
/** Saved by release 0.1.0, with what its homeserver had published and two messages that it could read. */
const released = JSON.parse(readFileSync(new URL("../fixtures/matrix-keys-1.json", import.meta.url), "utf8"));

const command = (text) => ({ blocks: [{ type: "heading", text }], actions: [] });
const texts = (deeds) => deeds().map((deed) => deed.text);
const settled = (request) =>
  new Promise((resolve, reject) =>
    Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }),
  );
const databaseOf = (keys) => settled(indexedDB.open(`${keys.name}::matrix-sdk-crypto`));

afterEach(() => vi.useRealTimers());

/** The rows that the crypto library would find at the next start, by table and key. */
async function storedRows(host, key = [...host.stored.keys()].find((name) => name.startsWith("keys:"))) {
  const keys = new KeyStore(host.state, key);
  await keys.load();
  const database = await databaseOf(keys);
  const tables = {};
  for (const name of database.objectStoreNames) {
    const table = database.transaction(name).objectStore(name);
    const [ids, values] = await Promise.all([settled(table.getAllKeys()), settled(table.getAll())]);
    tables[name] = Object.fromEntries(ids.map((id, index) => [id, values[index]]));
  }
  database.close();
  keys.discard();
  return tables;
}

const roomKeyCount = async (host) => Object.keys((await storedRows(host))[ROOM_KEYS]).length;

/** A loaded store with one table, to be changed as the crypto library would. */
async function smallStore(host) {
  const keys = new KeyStore(host.state, "keys:");
  if (!(await keys.load())) {
    const opening = indexedDB.open(`${keys.name}::matrix-sdk-crypto`, 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("rows");
    (await settled(opening)).close();
  }
  async function change(id, value) {
    const database = await databaseOf(keys);
    const table = database.transaction("rows", "readwrite").objectStore("rows");
    await settled(value === null ? table.delete(id) : table.put(value, id));
    database.close();
  }
  return { keys, change };
}

test("every row that release 0.1.0 stored is loaded, and survives the first save", async () => {
  const [[key, value]] = Object.entries(released.state);
  const rows = Object.fromEntries(
    deserialize(Buffer.from(value, "base64")).tables.map(({ name, keys, values }) => [
      name,
      Object.fromEntries(keys.map((id, index) => [id, values[index]])),
    ]),
  );
  expect(Object.keys(rows[ROOM_KEYS])).toHaveLength(3);
  const host = recordingHost();
  host.stored.set(key, value);
  expect(await storedRows(host)).toEqual(rows);

  const keys = new KeyStore(host.state, key);
  await keys.load();
  await keys.prune();
  await keys.save();
  expect(host.stored.get(key)).not.toBe(value);
  expect(await storedRows(host)).toEqual(rows);
});

test("a device of release 0.1.0 keeps its keys and its signature, and reads with the room keys that it had", async () => {
  const { server, bot } = await scene();
  const user = Object.assign(server.users.get(bot.id), structuredClone(released.published));
  const room = server.addRoom(released.roomId);
  server.setMembership(room, bot.id, "join");
  const host = recordingHost();
  for (const [key, value] of Object.entries(released.state)) host.stored.set(key, value);

  for (const [index, { sender, type, content }] of released.events.entries()) {
    const { deeds, stop } = await connect({ ...bot.config, encryption: true }, host);
    server.send(room, sender, type, content);
    await expect.poll(() => [...new Set(texts(deeds))]).toEqual(["!first", "!second"].slice(0, index + 1));
    await stop();
  }
  expect(user).toMatchObject(released.published);
  expect(host.logged).toEqual([]);
});

test("a send stores what it changed, and not the other keys", async () => {
  const { server, bot, person, group, room } = await scene();
  server.setState(room, person.id, "m.room.encryption", "", MEGOLM);
  const { host, post } = await connect({ ...bot.config, encryption: true });
  await post(group, command("first"));

  const set = vi.spyOn(host.state, "set");
  await post(group, command("second"));
  const written = set.mock.calls.filter(([key]) => key.startsWith("keys:")).map(([, value]) => value.length);
  expect(written).toHaveLength(1);
  expect(written[0]).toBeLessThan(4000);
});

test("replaced room keys go after a week, and a sender's latest key stays at any age", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  const { fake, server, bot, person, group, room } = await scene();
  const rotation = { rotation_period_msgs: 2, rotation_period_ms: 1000 * DAY_MS };
  server.setState(room, person.id, "m.room.encryption", "", { ...MEGOLM, ...rotation });
  const config = { ...bot.config, encryption: true };
  let reader = await connect(config);
  const writer = await connect({ ...fake.addBot().config, encryption: true });
  async function say(text) {
    await writer.post(group, command(text));
    await expect.poll(() => texts(reader.deeds)).toContain(text);
  }
  async function restartAfter(days) {
    await reader.stop();
    vi.setSystemTime(Date.now() + days * DAY_MS);
    reader = await connect(config, reader.host);
  }
  for (const text of ["!1", "!2", "!3", "!4", "!5"]) await say(text);

  await restartAfter(6);
  await fake.type(person, bot, group, "!six days on");
  await expect.poll(() => texts(reader.deeds)).toContain("!six days on");
  expect(await roomKeyCount(reader.host)).toBe(3);

  await restartAfter(100);
  await expect.poll(() => roomKeyCount(reader.host)).toBe(1);
  expect((await storedRows(reader.host)).olm_hashes).toEqual({});
  await say("!6");
  expect(await roomKeyCount(reader.host)).toBe(1);
});

test("changes take a bounded number of values, and those of an earlier snapshot are not applied", async () => {
  const host = recordingHost();
  const { keys, change } = await smallStore(host);
  for (let count = 1; count <= 450; count++) {
    await change("count", count);
    await keys.save();
  }
  expect(host.stored.size).toBe(201);
  expect(await storedRows(host)).toEqual({ rows: { count: 450 } });
});

test("a restart finds the last save, whichever earlier writes failed before or after they were stored", async () => {
  const step = fc.record({
    id: fc.constantFrom("a", "b", "c"),
    value: fc.option(fc.nat(2)),
    fault: fc.constantFrom("none", "lost", "stored"),
    restart: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 12 }), async (steps) => {
    const host = recordingHost();
    const { set } = host.state;
    let store = await smallStore(host);
    const rows = {};
    for (const { id, value, fault, restart } of steps) {
      host.state.set = async (key, text) => {
        if (fault !== "lost") await set(key, text);
        if (fault !== "none") throw new Error("store away");
      };
      await store.change(id, value);
      if (value === null) delete rows[id];
      else rows[id] = value;
      if ((await store.keys.save().catch(() => "failed")) === "failed") continue;
      expect(await storedRows(host)).toEqual({ rows });
      if (restart) store = await smallStore(host);
    }
  });
  await fc.assert(property, { seed: 10, numRuns: 200 });
});
