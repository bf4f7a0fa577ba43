import { expect, onTestFinished } from "vitest";
import { discord } from "../../../adapters/discord/index.ts";
import { COMMANDS } from "../../../src/core/chat/menu.ts";
import { listening, recordingHost } from "../../adapters/host.ts";
import { startFakeDiscord } from "../discord.ts";

// Set-up for the adapter's own tests. The fake itself does not import this.

export const note = (text) => ({ blocks: [{ type: "text", text }], actions: [] });
export const code = (text) => ({ blocks: [{ type: "code", text }], actions: [] });
export const card = {
  blocks: [
    { type: "heading", text: "Approval needed" },
    { type: "code", text: "make deploy" },
    { type: "field", label: "Agent", text: "main" },
    { type: "field", label: "Expires", text: "in 30 minutes", at: 1_800_000_000_999 },
  ],
  actions: [
    { decision: "allow-once", label: "Allow once", token: "once-token" },
    { decision: "allow-always", label: "Always allow", token: "always-token" },
    { decision: "deny", label: "Deny", token: "deny-token" },
  ],
};

/** Closed when the test ends, which fails if the bot broke any of Discord's rules. */
export async function fakeDiscord() {
  const fake = await startFakeDiscord();
  onTestFinished(async () => {
    const violations = fake.violations();
    await fake.close();
    expect(violations).toEqual([]);
  });
  return fake;
}

export async function scene(overrides = {}) {
  const fake = await fakeDiscord();
  const bot = fake.addBot();
  const host = recordingHost({ commands: COMMANDS, ...overrides });
  const open = (config = {}) => discord.open(discord.config.parse({ ...bot.config, ...config }), host);
  const connection = await open();
  const group = fake.addGroup();
  let posts = 0;
  async function post(message, chat = group, options = {}) {
    const conversation = await connection.resolve(discord.parseAddress(chat.to, chat.threadId));
    const ref = await connection.post(conversation, message, { key: `key-${posts++}`, ...options });
    return { ref, seen: fake.messages(chat).at(-1) };
  }
  const account = fake.world.bots.get(bot.id);
  return { fake, bot, account, host, open, connection, group, person: fake.addPerson(), post };
}

export async function connected(overrides = {}) {
  const parts = await scene(overrides);
  const link = await listening(parts.connection);
  return { ...parts, link, ...(await parts.post(card)) };
}

export const permanent = (errorCode) => ({ code: errorCode, fault: { kind: "permanent", mend: expect.any(String) } });
