import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { discord } from "../../adapters/discord/index.ts";
import type { Decision } from "../../src/channel/index.ts";
import type { FakeBot, FakeChat, FakePerson, FakePlatform, SeenMessage } from "../../src/testing/platform.ts";
import { fakeGateway } from "./discord/gateway.ts";
import { fakeHttp } from "./discord/http.ts";
import { type Cause, fakeInteractions } from "./discord/interactions.ts";
import { INTERACTION } from "./discord/limits.ts";
import { readMarkdown } from "./discord/markdown.ts";
import { wireMessage } from "./discord/messages.ts";
import { type Button, CHANNEL, type Channel, type StoredMessage, World } from "./discord/world.ts";

/** A reader tells the buttons apart by colour: blue, green and red. */
const DECISIONS: Record<number, Decision> = { 1: "allow-always", 3: "allow-once", 4: "deny" };

/** The buttons outside the row that holds the decisions. */
const choicesIn = (rows: Button[][]) => rows.filter((row) => !row.some(({ style }) => DECISIONS[style])).flat();

function seen({ id, bot, content, rows, pings, file }: StoredMessage) {
  const { text, effects, languages } = readMarkdown(content);
  return {
    id,
    botId: bot.id,
    text,
    offers: rows.flat().flatMap(({ style }) => DECISIONS[style] ?? []),
    effects: [...effects, ...pings],
    choices: choicesIn(rows).map(({ label }) => label),
    rows,
    notification: text,
    grave: text.startsWith("🔴"),
    languages,
    file,
  };
}

export async function startFakeDiscord() {
  const server = createServer().listen(0, "127.0.0.1");
  server.keepAliveTimeout = 60_000;
  await once(server, "listening");
  const origin = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const world = new World();
  const gateway = fakeGateway(world, server, `ws://${origin}`);
  const interactions = fakeInteractions(world, gateway.deliver);
  const { listener, faults } = fakeHttp(world, interactions, `ws://${origin}`);
  server.on("request", listener);

  let lastMessage: { id: string; deliver(): void } | undefined;

  const chatOf = ({ id }: Channel): FakeChat => ({ to: `channel:${id}` });
  const channel = ({ to, threadId }: FakeChat) => world.channels.get(threadId ?? to.replace("channel:", ""));

  function click(person: FakePerson, { id }: SeenMessage, which: (button: Button) => boolean) {
    const message = world.messages.get(id);
    const button = message.pastButtons.find(which);
    if (!button) throw new Error("This message never had such a button");
    const cause = { bot: message.bot, person: world.people.get(person.id), channel: message.channel, message };
    return interactions.raise(cause, INTERACTION.button, { component_type: 2, custom_id: button.custom_id });
  }

  const causeIn = (person: FakePerson, bot: FakeBot, chat: FakeChat): Cause => ({
    bot: world.bots.get(bot.id),
    person: world.people.get(person.id),
    channel: channel(chat),
  });

  /** Fills in a registered command, and refuses what Discord's own form would not send. */
  function invoke(cause: Cause, name: string, values: Record<string, string>) {
    const options = (cause.bot.commands.get(name).options ?? []).flatMap((option) => {
      const value = values[option.name];
      if (!value && !option.required) return [];
      if (!value || option.choices?.every((choice) => choice.value !== value)) {
        throw new Error(`Discord does not send /${name} without a valid ${option.name}`);
      }
      return { type: 3, name: option.name, value };
    });
    const data = { id: world.nextId(), type: 1, name, ...(options.length > 0 && { options }) };
    interactions.raise(cause, INTERACTION.command, data);
  }

  /** An ordinary message, or a reply to `parent`. Discord's apps ping the parent's author unless that is turned off. */
  function write({ bot, person, channel, message: parent }: Cause, content: string, { ping = true } = {}) {
    const referenced = parent && wireMessage(parent);
    const message = {
      id: world.nextId(),
      type: parent ? 19 : 0,
      channel_id: channel.id,
      ...(channel.type !== CHANNEL.dm && { guild_id: world.guildId }),
      author: { id: person.id, username: person.name, ...(person.bot && { bot: true }) },
      content,
      mentions: parent && ping ? [referenced.author] : [],
      referenced_message: referenced,
    };
    const deliver = () => gateway.deliverMessage(bot, message);
    deliver();
    lastMessage = { id: message.id, deliver };
  }

  const platform: FakePlatform = {
    adapter: discord,
    idempotent: true,
    addBot() {
      const { id, token } = world.addBot();
      return { id, config: { token, apiRoot: `http://${origin}/api` } };
    },
    addPerson({ human = true } = {}) {
      const person = { id: world.nextId(), name: `person${world.people.size + 1}` };
      world.people.set(person.id, { ...person, bot: !human, privateReplies: new Map() });
      return person;
    },
    addGroup: () => chatOf(world.addChannel({ type: CHANNEL.text })),
    addThread: (group) => ({
      to: group.to,
      threadId: world.addChannel({ type: CHANNEL.thread, parentId: channel(group).id }).id,
    }),
    directChat: (bot, person) => chatOf(world.dm(bot.id, person.id)),

    messages: (chat) => [...channel(chat).messages.values()].map(seen),
    privateReplies: (person) => [...world.people.get(person.id).privateReplies.values()].filter(Boolean),
    menu: (bot) => [...world.bots.get(bot.id).commands.keys()],

    press: async (person, message, decision) => void click(person, message, (b) => DECISIONS[b.style] === decision),
    async choose(person, message: ReturnType<typeof seen>, index) {
      click(person, message, (button) => button === choicesIn(message.rows)[index]);
    },
    async type(person, bot, chat, text) {
      const cause = causeIn(person, bot, chat);
      const [first, ...words] = text.trim().split(/ +/);
      const command = /^[/!]/.test(first) && cause.bot.commands.get(first.slice(1).toLowerCase());
      if (!command) return write(cause, text);
      const names = command.options?.map(({ name }) => name) ?? [];
      const values = names.map((name, i) => [name, i === names.length - 1 ? words.slice(i).join(" ") : words[i]]);
      invoke(cause, command.name, Object.fromEntries(values));
    },
    async reply(person, { id }, text, options?) {
      const message = world.messages.get(id);
      write(
        { bot: message.bot, person: world.people.get(person.id), channel: message.channel, message },
        text,
        options,
      );
    },
    replay: async () => (lastMessage?.id > interactions.lastId() ? lastMessage.deliver() : interactions.replay()),

    fail: (kind, left) => void Object.assign(faults, { kind, left }),
    revoke({ id }) {
      world.bots.get(id).revoked = true;
      gateway.expel(world.bots.get(id));
    },
    dropConnections: gateway.drop,
    violations: () => [...world.violations, ...interactions.overdue()],
    async close() {
      gateway.drop();
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };

  return {
    ...platform,
    world,
    gateway,
    faults,
    /** Resolves when the bot has acknowledged the last interaction. */
    lastResponse: interactions.lastResponse,
    /** The chat's own record: set `archived`, `locked` or `refusal` on it. */
    channel,
    command: (person: FakePerson, bot: FakeBot, chat: FakeChat, name: string, values: Record<string, string>) =>
      invoke(causeIn(person, bot, chat), name, values),

    /** Types into the `id` field of a command, and gives what is suggested. */
    async suggestions(person: FakePerson, bot: FakeBot, chat: FakeChat, value: string, name = "approve") {
      const data = {
        id: world.nextId(),
        type: 1,
        name,
        options: [{ type: 3, name: "id", value, focused: true }],
      };
      const { responded } = interactions.raise(causeIn(person, bot, chat), INTERACTION.autocomplete, data);
      return (await responded.promise).data.choices;
    },

    /** Presses "Deny with reason", and gives a function that submits the form which opens. */
    async openReasonForm(person: FakePerson, message: SeenMessage) {
      const press = click(person, message, ({ label }) => label.startsWith("Deny with reason"));
      const { custom_id, components } = (await press.responded.promise).data;
      return (value: string) => {
        const filled = components.map(({ component }) => ({
          type: 18,
          id: 1,
          component: { type: 4, id: 2, custom_id: component.custom_id, value },
        }));
        const cause = { bot: press.bot, person: press.person, channel: press.channel, message: press.message };
        interactions.raise(cause, INTERACTION.modal, { custom_id, components: filled });
      };
    },
  };
}
