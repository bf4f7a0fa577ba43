// For tests of the Slack adapter. The fake itself does not import this, and so needs no vitest.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { slack } from "../../../adapters/slack/index.ts";
import { listening, recordingHost } from "../../adapters/host.ts";
import { startFakeSlack } from "../slack.ts";
import { manifest } from "./workspace.ts";

export const SCOPES = manifest.oauth_config.scopes.bot;
const ACTIONS = [
  { decision: "allow-once", label: "Allow once", token: "once" },
  { decision: "allow-always", label: "Allow always", token: "always" },
  { decision: "deny", label: "Deny", token: "deny" },
];
export const card = (command = "ls", folder = "/srv") => ({
  blocks: [
    { type: "heading", text: "Run this command?" },
    { type: "code", text: command },
    { type: "field", label: "Folder", text: folder },
    { type: "field", label: "Expires", text: "12:00 UTC", at: 1_800_000_000_500 },
    { type: "text", text: "Or type:" },
    { type: "code", text: "!approve ABCD2345 allow-once" },
  ],
  actions: ACTIONS,
});
export const closed = (message) => ({ ...message, actions: [] });
export const words = (text, accepted = false) => ({ blocks: [{ type: "text", text }], actions: [], accepted });
export const permanent = (code, mend) => ({ code, fault: { kind: "permanent", mend: expect.stringContaining(mend) } });

/** A fake Slack for this test, which fails if the bot breaks the protocol. */
export async function strictSlack(mode) {
  const fake = await startFakeSlack({ mode });
  onTestFinished(async () => {
    const violations = fake.violations();
    await fake.close();
    expect(violations).toEqual([]);
  });
  return fake;
}

/** An open connection with one person and one channel. `respond` stands for the core's handling of an event. */
export async function opened({ mode = "socket", app, keys, respond = () => {} } = {}) {
  const fake = await strictSlack(mode);
  const bot = fake.addBot(app);
  const userEvents = [];
  const host = recordingHost();
  host.receive = async (event) => {
    if (event.type === "posted") return void host.events.push(event);
    userEvents.push(event);
    await respond(event);
  };
  const connection = await slack.open(slack.config.parse({ ...bot.config, ...keys }), host);
  const place = (chat) => connection.resolve(slack.parseAddress(chat.to, chat.threadId));
  const post = async (chat, message = card()) => {
    const ref = await connection.post(await place(chat), message, { key: "key-1" });
    return { ref, seen: fake.messages(chat).at(-1) };
  };
  return { fake, bot, host, userEvents, connection, place, post, person: fake.addPerson(), group: fake.addGroup() };
}

export async function connected(options) {
  const rig = await opened(options);
  if (rig.connection.webhook) {
    const server = createServer(async (request, response) => {
      const { status, body } = await rig.connection.webhook({ headers: request.headers, body: await buffer(request) });
      response.writeHead(status).end(JSON.stringify(body));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    rig.fake.setWebhook(rig.bot, `http://127.0.0.1:${server.address().port}`);
  }
  return { ...rig, session: await listening(rig.connection) };
}
