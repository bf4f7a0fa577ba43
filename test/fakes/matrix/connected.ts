import { expect, onTestFinished } from "vitest";
import { matrix } from "../../../adapters/matrix/index.ts";
import { listening, recordingHost } from "../../adapters/host.ts";
import { startFakeMatrix } from "../matrix.ts";

/** Opens a connection and listens. Give it an earlier one's host to restart on the same store. */
export async function connect(config, host = recordingHost()) {
  const connection = await matrix.open(matrix.config.parse(config), host);
  const deeds = () => host.events.filter((event) => event.type !== "posted");
  const resolve = ({ to, threadId }) => connection.resolve(matrix.parseAddress(to, threadId));
  const post = async (chat, message, key = crypto.randomUUID().slice(0, 25)) =>
    connection.post(await resolve(chat), message, { key });
  return { connection, host, deeds, resolve, post, ...(await listening(connection)) };
}

/** A fake with a bot, a person and a group. The test fails if the bot breaks the protocol. */
export async function scene() {
  const fake = await startFakeMatrix();
  onTestFinished(async () => {
    await fake.close();
    expect(fake.violations()).toEqual([]);
  });
  const [bot, person, group] = [fake.addBot(), fake.addPerson(), fake.addGroup()];
  return { fake, server: fake.server, bot, person, group, room: fake.server.rooms.get(group.to) };
}
