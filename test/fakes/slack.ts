import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { slack } from "../../adapters/slack/index.ts";
import { Dispatcher } from "./slack/dispatcher.ts";
import { FileStore } from "./slack/files.ts";
import { WebApi } from "./slack/web-api.ts";
import { manifest, Workspace } from "./slack/workspace.ts";

const SLASH_COMMANDS = manifest.features.slash_commands.map(({ command }) => command);
const DECISIONS = ["allow-once", "allow-always", "deny"];
const isChoice = ({ action_id }) => ![...DECISIONS, "ask-reason"].includes(action_id);

/** What Slack's client makes of typed text. */
function toMarkup(text) {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return escaped.replace(/https?:\/\/[^\s|]+/g, "<$&>");
}

/** One Slack workspace on loopback: a `FakePlatform`, with extra functions for what only Slack has. */
export async function startFakeSlack({ mode = "socket" } = {}) {
  const server = createServer((request, response) => serve(request, response).catch(() => response.destroy()));
  // Longer than a client's, so that no call races the closing of an idle connection.
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const workspace = new Workspace();
  const dispatcher = new Dispatcher(workspace, mode, server);
  const files = new FileStore(workspace, origin);
  const api = new WebApi(workspace, dispatcher, files);
  const seenMessages = new Map();
  const choicesWhenSeen = new WeakMap();
  let lastSent = [];

  async function serve(request, response) {
    const [, area, name] = request.url.split("/");
    const body = await buffer(request);
    const token = request.headers.authorization?.replace(/^Bearer /, "");
    const reply =
      area === "upload"
        ? files.receive(name, body)
        : area === "commands"
          ? api.respond(name, JSON.parse(body))
          : api.call(name, token, Object.fromEntries(new URLSearchParams(body.toString())));
    if (!reply) return void response.destroy();
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify(reply.body));
  }

  const channelOf = (chat) => workspace.channels.get(chat.to.replace(/^channel:/, ""));
  const chatOf = (channel) => ({ to: `channel:${channel.id}` });

  function see(message) {
    seenMessages.set(message.ts, message);
    const offers = message.buttons.map((button) => button.action_id).filter((id) => DECISIONS.includes(id));
    const choices = message.buttons.filter(isChoice);
    const { ts, bot, text, effects, notification, grave, languages, file } = message;
    const labels = choices.map(({ label }) => label);
    const seen = {
      id: ts,
      botId: bot.id,
      text,
      offers,
      effects,
      notification,
      grave,
      languages,
      file,
      choices: labels,
    };
    choicesWhenSeen.set(seen, choices);
    return seen;
  }

  /** Sends a person's action to one app, with a new trigger id. Returns whether the app acknowledged. */
  async function interact(bot, { id: personId }, channelId, type, payloadFor) {
    await dispatcher.awaitApp(bot);
    const person = workspace.people.get(personId);
    const trigger_id = `${workspace.ts()}.${personId}`;
    workspace.triggers.set(trigger_id, { bot, person, channelId, expiresAt: Date.now() + 3000, responses: 0 });
    const user = { id: person.id, username: person.name, team_id: "T0" };
    lastSent = [{ bot, type, payload: { api_app_id: bot.appId, trigger_id, ...payloadFor(user, trigger_id) } }];
    return dispatcher.send(lastSent[0]);
  }

  const offered = (seen) => seenMessages.get(seen.id).offered;

  async function click(person, seen, button) {
    const { bot, channel, ts, threadTs } = seenMessages.get(seen.id);
    if (!button) throw new Error("The message never had that button");
    // Slack gives a bot no way to press a button.
    if (workspace.people.get(person.id)?.botId || workspace.bots.has(person.id)) return false;
    const { label, ...action } = button;
    return interact(bot, person, channel.id, "interactive", (user) => ({
      type: "block_actions",
      user,
      channel: { id: channel.id },
      container: { type: "message", message_ts: ts, channel_id: channel.id, is_ephemeral: false },
      message: { type: "message", user: bot.id, ts, thread_ts: channel.threads.has(ts) ? ts : threadTs },
      actions: [{ ...action, text: { type: "plain_text", text: label }, action_ts: workspace.ts() }],
    }));
  }

  /** Posts `markup` as it goes over the wire. `fields` are added to the event. */
  async function say(person, chat, markup, fields = {}) {
    const message = workspace.addMessage(channelOf(chat), chat.threadId, { text: markup, userId: person.id });
    const { botId } = workspace.people.get(person.id) ?? workspace.bots.get(person.id);
    lastSent = await dispatcher.announce(message, { user: person.id, bot_id: botId, text: markup, ...fields });
  }

  return {
    adapter: slack,
    idempotent: false,

    /** Takes `{ scopes, events, messagesTab }` for an app that departs from the manifest. */
    addBot(options) {
      const { id, botToken, appToken, signingSecret } = workspace.addBot(options);
      const inbound = mode === "socket" ? { appToken } : { signingSecret };
      return { id, config: { mode, botToken, ...inbound, apiRoot: `${origin}/api` } };
    },
    addPerson({ human = true, external = false } = {}) {
      const { id, name } = Object.assign(workspace.addPerson(human), { external });
      return { id, name };
    },
    /** `type` is `channel`, `group` (a private channel) or `mpim`. Every write to it fails with `refusal`. */
    addGroup({ type = "channel", members, archived, refusal } = {}) {
      const ids = members?.map(({ id }) => id);
      return chatOf(Object.assign(workspace.addChannel(type, ids), { archived, refusal }));
    },
    addThread: (group) => ({ to: group.to, threadId: workspace.addMessage(channelOf(group), undefined, {}).ts }),
    directChat: (bot, person) => chatOf(workspace.direct(bot.id, person.id)),
    /** From now on Slack answers `channel_not_found` for this id. */
    loseChannel: (id) => void workspace.channels.delete(id),
    ...(mode === "http" && {
      setWebhook: (bot, url) => void Object.assign(workspace.bots.get(bot.id), { webhook: url }),
    }),

    messages: (chat) => [...(channelOf(chat).threads.get(chat.threadId) ?? [])].filter(({ bot }) => bot).map(see),
    privateReplies: (person) => workspace.people.get(person.id).ephemerals.map(({ text }) => text),
    /** Private replies, each with its chat and the mentions or links that took effect. */
    ephemerals: (person) => workspace.people.get(person.id).ephemerals,

    press: (person, seen, decision) =>
      click(
        person,
        seen,
        offered(seen).find((button) => button.action_id === decision),
      ),
    pressLabel: (person, seen, label) =>
      click(
        person,
        seen,
        offered(seen).find((button) => button.label === label),
      ),
    choose: (person, seen, index) => click(person, seen, choicesWhenSeen.get(seen)[index]),
    /** Presses a button on this person's latest private reply. Slack does not send that message along. */
    chooseInPrivateReply(person, bot, index) {
      const { to, buttons } = workspace.people.get(person.id).ephemerals.at(-1);
      const { id } = channelOf({ to });
      return interact(workspace.bots.get(bot.id), person, id, "interactive", (user) => ({
        type: "block_actions",
        user,
        channel: { id },
        container: { type: "message", message_ts: workspace.ts(), channel_id: id, is_ephemeral: true },
        actions: [buttons[index]],
      }));
    },
    reply(person, seen, text, fields) {
      const { channel, ts } = seenMessages.get(seen.id);
      return say(person, { ...chatOf(channel), threadId: ts }, toMarkup(text), fields);
    },
    say,
    async type(person, { id: botId }, chat, text) {
      const bot = workspace.bots.get(botId);
      const [, word, rest] = /^(\S*)\s*(.*)$/s.exec(text);
      const command = word.toLowerCase();
      const human = workspace.people.has(person.id) && !workspace.people.get(person.id).botId;
      // Slash commands are for people, and do not work in threads.
      if (!human || chat.threadId || !SLASH_COMMANDS.includes(command) || !bot.scopes.includes("commands")) {
        return say(person, chat, toMarkup(text.replace(/^\//, "!")));
      }
      const channel_id = channelOf(chat).id;
      return interact(bot, person, channel_id, "slash_commands", (user, triggerId) => ({
        command,
        text: toMarkup(rest),
        team_id: "T0",
        channel_id,
        user_id: user.id,
        user_name: user.username,
        response_url: `${origin}/commands/${triggerId}`,
      }));
    },
    /** Fills in and submits the modal that this person has open. */
    async submitModal(person, value) {
      const { modal } = workspace.people.get(person.id);
      if (!modal) throw new Error("No modal is open");
      const { block_id, element } = modal.input;
      const values = { [block_id]: { [element.action_id]: { type: element.type, value } } };
      const view = { ...modal.view, state: { values } };
      return interact(modal.bot, person, undefined, "interactive", (user) => ({ type: "view_submission", user, view }));
    },
    async replay() {
      await Promise.all(lastSent.map((envelope) => dispatcher.send(envelope, 1)));
    },

    fail: (kind, times, retryAfterSeconds = 1) => void Object.assign(api.fault, { kind, times, retryAfterSeconds }),
    refuseFiles: (refusal) => void Object.assign(files, { refusal }),
    faultsLeft: () => api.fault.times,
    revoke({ id }) {
      const { botToken, appToken } = workspace.bots.get(id);
      for (const token of [botToken, appToken]) workspace.tokens.delete(token);
    },
    dropConnections: () => dispatcher.drop(),
    warnSockets: (bot, reason) => dispatcher.warn(workspace.bots.get(bot.id), reason),
    openSockets: (bot) => workspace.bots.get(bot.id).sockets.size,
    violations: () => [...workspace.violations],
    async close() {
      dispatcher.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
