import { randomBytes } from "node:crypto";
import type { WebSocket } from "ws";
import { callbacks, EPHEMERAL, followUp, replyEdit } from "./limits.ts";
import { readMarkdown } from "./markdown.ts";
import { wireMessage } from "./messages.ts";
import { type Bot, CHANNEL, type Channel, type Person, Refusal, type StoredMessage, type World } from "./world.ts";

const ACK_MS = 3000;

export interface Cause {
  bot: Bot;
  person: Person;
  channel: Channel;
  message?: StoredMessage;
}

interface Interaction extends Cause {
  payload: { id: string; type: number; token: string };
  raisedAt: number;
  /** The socket that carried it at once, if any did. */
  socket?: WebSocket;
  response?: { type: number; data? };
  responded: PromiseWithResolvers<Interaction["response"]>;
}

/** What people do, and the calls with which a bot responds. */
export function fakeInteractions(world: World, deliver: (bot: Bot, payload: unknown) => WebSocket | undefined) {
  const byToken = new Map<string, Interaction>();
  const unanswered = new Set<Interaction>();
  let last: Interaction | undefined;

  const expired = ({ raisedAt }: Interaction) => Date.now() - raisedAt > ACK_MS;

  function acknowledged(applicationId: string, token: string): Interaction {
    const interaction = byToken.get(token);
    if (interaction?.response && interaction.bot.applicationId === applicationId) return interaction;
    if (!interaction || !expired(interaction)) world.violations.push("a reply came before the acknowledgement");
    throw new Refusal(10015);
  }

  function placeholderOf(applicationId: string, token: string): Interaction {
    const interaction = acknowledged(applicationId, token);
    if (!interaction.person.privateReplies.has(token)) throw new Refusal(10008);
    return interaction;
  }

  function show({ person }: Interaction, key: string, content: string, flags = 0) {
    const { text, effects } = readMarkdown(content);
    if (!(flags & EPHEMERAL)) world.violations.push(`a reply was shown to everyone: ${text}`);
    world.violations.push(...effects.map((effect) => `a reply holds a working ${effect}`));
    person.privateReplies.set(key, text);
    return { id: world.nextId(), content, flags };
  }

  return {
    raise(cause: Cause, type: number, data: unknown): Interaction {
      const { bot, person, channel, message } = cause;
      const user = { id: person.id, username: person.name, global_name: null, ...(person.bot && { bot: true }) };
      const payload = {
        id: world.nextId(),
        application_id: bot.applicationId,
        type,
        data,
        token: randomBytes(32).toString("base64url"),
        version: 1,
        channel_id: channel.id,
        channel: world.wireChannel(channel),
        message: message && wireMessage(message),
        entitlements: [],
        authorizing_integration_owners: { 0: channel.type === CHANNEL.dm ? "0" : world.guildId },
        ...(channel.type === CHANNEL.dm
          ? { context: 1, user }
          : { context: 0, guild_id: world.guildId, member: { user, roles: [] } }),
      };
      last = { ...cause, payload, raisedAt: Date.now(), responded: Promise.withResolvers() };
      byToken.set(payload.token, last);
      unanswered.add(last);
      last.socket = deliver(bot, payload);
      return last;
    },

    lastResponse: () => last.responded.promise,
    lastId: () => last?.payload.id ?? "",
    replay: () => void (last && deliver(last.bot, last.payload)),

    /** Those that a connected bot left without a response for too long. */
    overdue: () =>
      [...unanswered]
        .filter((one) => expired(one) && one.socket && one.socket.readyState === one.socket.OPEN)
        .map(({ payload }) => `interaction ${payload.id} was not acknowledged within 3 s`),

    callback([id, token], body) {
      const interaction = byToken.get(token);
      if (interaction?.payload.id !== id) throw new Refusal(10062);
      if (interaction.response) throw new Refusal(40060);
      if (expired(interaction)) throw new Refusal(10062);
      interaction.response = world.check(callbacks[interaction.payload.type], body);
      unanswered.delete(interaction);
      // An empty reply stands for the "thinking" line.
      if (body.type === 5) show(interaction, token, "", body.data?.flags);
      interaction.responded.resolve(interaction.response);
    },

    followUp([applicationId, token], raw) {
      const { content, flags } = world.check(followUp, raw);
      return show(acknowledged(applicationId, token), world.nextId(), content, flags);
    },

    editOriginal([applicationId, token], raw) {
      const interaction = placeholderOf(applicationId, token);
      return show(interaction, token, world.check(replyEdit, raw).content, interaction.response.data?.flags);
    },

    deleteOriginal([applicationId, token]) {
      placeholderOf(applicationId, token).person.privateReplies.delete(token);
    },
  };
}
