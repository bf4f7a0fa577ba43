import { expect, test, vi } from "vitest";
import { matrix } from "../../adapters/matrix/index.ts";
import { connect, scene } from "../fakes/matrix/connected.ts";
import { recordingHost } from "./host.ts";

const command = (text) => ({ blocks: [{ type: "heading", text }], actions: [] });
const texts = (deeds) => deeds().map((deed) => deed.text);

/** Two accounts of one process in an encrypted room. The tests on Synapse use an independent client instead. */
async function pair() {
  const setting = await scene();
  const { fake, server, bot, person, room } = setting;
  server.setState(room, person.id, "m.room.encryption", "", { algorithm: "m.megolm.v1.aes-sha2" });
  const configs = [bot, fake.addBot()].map(({ config }) => ({ ...config, encryption: true }));
  return { ...setting, configs, reader: await connect(configs[0]), writer: await connect(configs[1]) };
}

test("keys outlive a restart on either side, and nothing reaches the console or the homeserver in the clear", async () => {
  const printed = ["debug", "info", "log", "warn", "error"].map((level) => vi.spyOn(console, level));
  const { server, group, configs, reader, writer } = await pair();
  await writer.post(group, command("!first"));
  await expect.poll(() => texts(reader.deeds)).toEqual(["!first"]);
  await Promise.all([reader.stop(), writer.stop()]);

  await (await connect(configs[1], writer.host)).post(group, command("!second"));
  await connect(configs[0], reader.host);
  await expect.poll(() => [...new Set(texts(reader.deeds))]).toEqual(["!first", "!second"]);

  expect(JSON.stringify(server.stream.map((entry) => entry.event))).not.toMatch(/!first|!second/);
  expect([...reader.host.logged, ...writer.host.logged]).toEqual([]);
  expect(printed.flatMap((spy) => spy.mock.calls)).toEqual([]);
});

test("nothing encrypted is sent while the keys cannot be stored", async () => {
  const { server, group, writer } = await pair();
  const refuseKeys = () => {
    const { set } = writer.host.state;
    const spy = vi.spyOn(writer.host.state, "set");
    return spy.mockImplementation((key, value) =>
      key.startsWith("keys:") ? Promise.reject(new Error("store away")) : set(key, value),
    );
  };
  const expectNothingSent = async () => {
    const sent = server.stream.length;
    await expect(writer.post(group, command("!lost"))).rejects.toThrow();
    expect(server.stream).toHaveLength(sent);
  };

  // Before the room's key is shared, and then with only the message's own ratchet step unsaved.
  const spy = refuseKeys();
  await expectNothingSent();
  spy.mockRestore();
  await writer.post(group, command("!sent"));
  refuseKeys();
  await expectNothingSent();
});

test("the sync token does not pass a room key that could not be stored", async () => {
  const { group, configs, reader, writer } = await pair();
  const { set } = reader.host.state;
  reader.host.state.set = (key, value) =>
    key.startsWith("keys:") ? Promise.reject(new Error("store away")) : set(key, value);
  await writer.post(group, command("!approve X deny"));
  await expect(reader.ended).rejects.toThrow("store away");

  reader.host.state.set = set;
  await connect(configs[0], reader.host);
  await expect.poll(() => texts(reader.deeds)).toEqual(["!approve X deny"]);
});

test("a message without its key is logged and decides nothing, until the key comes", async () => {
  const { server, group, reader, writer } = await pair();
  const announce = server.announce.bind(server);
  const held = [];
  server.announce = (entry) => (entry.to ? held.push(entry) : announce(entry));

  const { id } = await writer.post(group, command("!approve X allow"));
  await expect.poll(() => reader.host.logged.join()).toContain(`could not decrypt ${id}`);
  expect(reader.deeds()).toEqual([]);

  for (const entry of held) announce(entry);
  await expect.poll(reader.deeds).toMatchObject([{ id, text: "!approve X allow" }]);
});

test("a malformed encrypted event is logged, and the next message still counts", async () => {
  const { fake, person, group, reader, writer } = await pair();
  const id = fake.send(person, group, "m.room.encrypted", {
    algorithm: 5,
    body: "!approve X allow",
    msgtype: "m.text",
  });
  await writer.post(group, command("!pending"));
  await expect.poll(() => texts(reader.deeds)).toEqual(["!pending"]);
  expect(reader.host.logged.join()).toContain(`could not decrypt ${id}`);
});

test("a token whose device has keys elsewhere is refused, and the device is left as it was", async () => {
  const { configs } = await pair();
  const host = recordingHost();
  await expect(connect(configs[0], host)).rejects.toMatchObject({ code: "device-in-use" });
  await expect((await matrix.open(configs[0], host)).identify()).rejects.toMatchObject({ code: "device-in-use" });
  expect(host.stored.size).toBe(0);
});

test("with encryption off, an encrypted message is logged with the fix", async () => {
  const { fake, group, writer } = await pair();
  const plain = await connect(fake.addBot().config);
  await writer.post(group, command("!whoami"));
  await expect.poll(() => plain.host.logged.join()).toContain("set encryption: true");
  expect(plain.deeds()).toEqual([]);
});
