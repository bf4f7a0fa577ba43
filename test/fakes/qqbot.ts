import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { qqbot } from "../../adapters/qqbot/index.ts";
import { serveGateway } from "./qqbot/gateway.ts";
import { answer } from "./qqbot/http.ts";
import { newChat } from "./qqbot/messages.ts";

const DECISIONS = { "Allow once": "allow-once", Always: "allow-always", Deny: "deny" };

const newOpenId = (): string => randomBytes(16).toString("hex").toUpperCase();

/** A label that was cut is read in full from the line with its letter. */
function fullLabel(label: string, text: string): string {
  const [, letter] = /^([A-Z]): .*…$/s.exec(label) ?? [];
  return (letter && new RegExp(`^Button ${letter}: (.*)$`, "m").exec(text)?.[1]) || label;
}

const choicesOf = ({ buttons }) => buttons.filter(({ label }) => !DECISIONS[label]);

function seen(message) {
  const { id, bot, text, effects, buttons } = message;
  return {
    id,
    botId: bot.id,
    text,
    effects,
    offers: buttons.flatMap(({ label }) => DECISIONS[label] ?? []),
    choices: choicesOf(message).map(({ label }) => fullLabel(label, text)),
    notification: text,
  };
}

/**
 * QQ's bot API and gateway. On QQ each bot has its own OpenID for a person or a group. Here they share one, since the
 * contract suite gives all accounts one list of approvers. QQ has no threads, so a thread is another group.
 */
export async function startFakeQq({ heartbeatMs = 45_000 } = {}) {
  const people = new Map();
  const directChats = new Map();
  let skippedMs = 0;
  let last = null;
  const world = {
    bots: [],
    groups: new Map(),
    presses: new Map(),
    violations: [],
    fault: { kind: "", times: 0 },
    now: () => Date.now() + skippedMs,
    botWith: (header) =>
      world.bots.find(({ tokens }) =>
        tokens.some(({ value, until }) => header === `QQBot ${value}` && world.now() < until),
      ),
    directChat(bot, openId) {
      const key = `${bot.id} ${openId}`;
      if (people.has(openId) && !directChats.has(key)) directChats.set(key, newChat(openId, true));
      return directChats.get(key);
    },
  };
  const server = createServer((request, response) => void answer(world, request, response));
  const gateway = serveGateway(server, { ...world, heartbeatMs });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const botOf = ({ id }) => world.bots.find((bot) => bot.id === id);
  const chatOf = ({ to, botId }) =>
    to.startsWith("group:") ? world.groups.get(to.slice(6)) : world.directChat({ id: botId }, to.slice(4));
  const timestamp = () => new Date(world.now()).toISOString();

  function emit(bot, chat, type, data) {
    const isMessage = type !== "INTERACTION_CREATE";
    const id = `${type}:${randomUUID()}`;
    chat.anchors.set(isMessage ? data.id : id, { bot, isMessage, at: world.now(), seqs: [] });
    last = [bot, type, { ...data, timestamp: timestamp() }, id];
    gateway.emit(...last);
  }

  /** Where each message that has been seen is, so that a recalled one can still be pressed. */
  const places = new Map();
  let lastAck = null;

  async function pressButton(person, { id: messageId }, pick) {
    const { chat, message } = places.get(messageId);
    const button = pick(message);
    const id = randomUUID();
    world.presses.set(id, Promise.withResolvers());
    lastAck = world.presses.get(id).promise;
    emit(message.bot, chat, "INTERACTION_CREATE", {
      id,
      type: 11,
      version: 1,
      ...(chat.direct
        ? { scene: "c2c", chat_type: 2, user_openid: person.id }
        : { scene: "group", chat_type: 1, group_openid: chat.openId, group_member_openid: person.id }),
      data: { type: 11, resolved: { button_data: button.data, button_id: button.id } },
    });
  }

  function addGroup() {
    const openId = newOpenId();
    world.groups.set(openId, newChat(openId, false));
    return { to: `group:${openId}` };
  }

  return {
    adapter: qqbot,
    idempotent: false,
    gateway,
    botOf,
    chatOf,
    /** The code with which the bot acknowledges the latest press. */
    lastAck: () => lastAck,
    /** Moves QQ's clock forward. */
    skip(ms) {
      skippedMs += ms;
    },

    addBot() {
      const number = world.bots.length + 1;
      const [id, appId, secret] = [newOpenId(), String(102_000_000 + number), randomBytes(16).toString("base64url")];
      world.bots.push({ id, appId, secret, name: `bot${number}`, tokens: [], logins: 0 });
      return { id, config: { appId, clientSecret: secret, apiRoot: url, tokenRoot: url } };
    },
    addPerson({ human = true } = {}) {
      const person = { id: newOpenId(), name: `Person ${people.size + 1}` };
      people.set(person.id, { ...person, human });
      return person;
    },
    addGroup,
    addThread: addGroup,
    // `botId` is not enumerable, so that a chat can be spread into a target or an origin.
    directChat: (bot, person) => Object.defineProperty({ to: `c2c:${person.id}` }, "botId", { value: bot.id }),

    messages(place) {
      const chat = chatOf(place);
      for (const message of chat.messages) places.set(message.id, { chat, message });
      return chat.messages.map(seen);
    },
    privateReplies: () => [],

    press: (person, message, decision) =>
      pressButton(person, message, ({ buttons }) => buttons.find(({ label }) => DECISIONS[label] === decision)),
    choose: (person, message, index) => pressButton(person, message, (stored) => choicesOf(stored)[index]),
    async type(person, bot, place, text) {
      const chat = chatOf(place);
      const id = `ROBOT1.0_${randomUUID()}`;
      const author = { username: person.name, bot: !people.get(person.id).human };
      const [type, data] = chat.direct
        ? ["C2C_MESSAGE_CREATE", { content: text, author: { ...author, user_openid: person.id } }]
        : [
            "GROUP_AT_MESSAGE_CREATE",
            { content: ` ${text}`, group_openid: chat.openId, author: { ...author, member_openid: person.id } },
          ];
      emit(botOf(bot), chat, type, { id, ...data });
    },
    replay: async () => gateway.emit(...last),

    fail(kind, times) {
      world.fault = { kind, times };
    },
    revoke: (bot) => void Object.assign(botOf(bot), { isRevoked: true, tokens: [] }),
    dropConnections() {
      gateway.drop();
      server.closeAllConnections();
    },
    violations: () => [...world.violations],
    async close() {
      gateway.drop();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
