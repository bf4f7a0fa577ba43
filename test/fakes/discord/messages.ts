import { MAX_FILE_BYTES, messageEdit, messagePost } from "./limits.ts";
import { type Bot, CHANNEL, type Channel, Refusal, type StoredMessage, type World } from "./world.ts";

/** Pings are decided on the server from the raw content, whatever markup surrounds them. */
function pingsIn({ content = "", allowed_mentions }): string[] {
  const allowed = allowed_mentions?.parse ?? ["users", "roles", "everyone"];
  const forms = { users: /<@!?\d+>/g, roles: /<@&\d+>/g, everyone: /@everyone|@here/g };
  return allowed.flatMap((kind) => content.match(forms[kind]) ?? []).map((mention) => `ping ${mention}`);
}

function write(message: StoredMessage, body) {
  message.content = body.content ?? message.content;
  message.pings.push(...pingsIn(body));
  if (body.components) {
    message.rows = body.components.map((row) => row.components);
    message.pastButtons.unshift(...message.rows.flat());
  }
  return wireMessage(message);
}

export function wireMessage({ id, channel, bot, content }: StoredMessage) {
  return { id, channel_id: channel.id, content, author: { id: bot.id, username: bot.name, bot: true } };
}

/** The calls under `/channels`. */
export function channelCalls(world: World) {
  const nonces = new Map<string, StoredMessage>();

  function visible(bot: Bot, id: string): Channel {
    const channel = world.channels.get(id);
    if (!channel) throw new Refusal(10003);
    if (channel.refusal === 50001 || channel.members?.includes(bot.id) === false) throw new Refusal(50001);
    return channel;
  }

  function own(bot: Bot, channel: Channel, id: string): StoredMessage {
    const message = channel.messages.get(id);
    if (!message) throw new Refusal(10008);
    if (message.bot !== bot) throw new Refusal(50005);
    return message;
  }

  function unarchive(channel: Channel) {
    if (channel.locked) throw new Refusal(160005);
    channel.archived = false;
  }

  return {
    get: (bot: Bot, [id]) => world.wireChannel(visible(bot, id)),

    modify(bot: Bot, [id], body) {
      const channel = visible(bot, id);
      if (body.archived === false) unarchive(channel);
      return world.wireChannel(channel);
    },

    post(bot: Bot, [id], raw) {
      const channel = visible(bot, id);
      if (channel.refusal) throw new Refusal(channel.refusal);
      if (channel.type === CHANNEL.forum) throw new Refusal(50008);
      if (channel.locked) throw new Refusal(160005);
      const body = world.check(messagePost, raw);
      const file = body.files?.["files[0]"];
      if (file && channel.filesForbidden) throw new Refusal(50013);
      if (file && Buffer.byteLength(file.text) > MAX_FILE_BYTES) throw new Refusal(40005);
      if (!body.content?.trim() && !body.components?.length && !file) throw new Refusal(50006);
      const { message_id: replyTo, fail_if_not_exists: strict = true } = body.message_reference ?? {};
      if (replyTo && strict && !channel.messages.has(replyTo)) throw new Refusal(50035);
      const earlier = body.enforce_nonce && nonces.get(`${bot.id}:${body.nonce}`);
      if (earlier) return wireMessage(earlier);

      unarchive(channel);
      const message = {
        id: world.nextId(),
        bot,
        channel,
        content: "",
        rows: [],
        pastButtons: [],
        pings: [],
        replyTo,
        file,
      };
      channel.messages.set(message.id, message);
      world.messages.set(message.id, message);
      if (body.nonce) nonces.set(`${bot.id}:${body.nonce}`, message);
      return write(message, body);
    },

    edit(bot: Bot, [channelId, id], raw) {
      const channel = visible(bot, channelId);
      const message = own(bot, channel, id);
      if (channel.archived) throw new Refusal(50083);
      return write(message, world.check(messageEdit, raw));
    },

    remove(bot: Bot, [channelId, id]) {
      const channel = visible(bot, channelId);
      own(bot, channel, id);
      if (channel.archived && channel.locked) throw new Refusal(50083);
      channel.messages.delete(id);
    },
  };
}
