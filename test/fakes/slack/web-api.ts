import { demand, Refusal, readMessage, readModal } from "./block-kit.ts";
import { READING } from "./workspace.ts";

const WRITES = ["chat.postMessage", "chat.update", "chat.delete", "files.completeUploadExternal", "files.delete"];

/** Slack's Web API methods, with their token kinds, scopes and faults. */
export class WebApi {
  fault = { kind: undefined, times: 0, retryAfterSeconds: 1 };
  #workspace;
  #dispatcher;
  #files;
  #retryAt = new Map();

  constructor(workspace, dispatcher, files) {
    this.#files = files;
    this.#workspace = workspace;
    this.#dispatcher = dispatcher;
  }

  /** Gives `{ status, headers, body }`, or nothing where the reply is lost. */
  call(method, token, args) {
    const { bot, kind } = this.#workspace.tokens.get(token) ?? {};
    // Slack counts posts for each channel, and every other method for the whole workspace.
    const counted = method === "chat.postMessage" ? `${method} ${args.channel}` : method;
    const fault = bot && WRITES.includes(method) ? this.#nextFault(`${bot.id} ${counted}`) : undefined;
    if (fault === "rate-limit") {
      const headers = { "retry-after": String(this.fault.retryAfterSeconds) };
      return { status: 429, headers, body: { ok: false, error: "ratelimited" } };
    }
    if (fault === "server-error") return { status: 503, body: { ok: false, error: "service_unavailable" } };
    try {
      demand(bot, token ? "invalid_auth" : "not_authed");
      demand(Object.hasOwn(this.#methods, method), "unknown_method", "no such method");
      demand((kind === "app") === (method === "apps.connections.open"), "not_allowed_token_type");
      demand(fault !== "refusal", method === "chat.postMessage" ? "not_in_channel" : "channel_not_found");
      const body = { ok: true, ...this.#methods[method](bot, { ...args, blocks: JSON.parse(args.blocks ?? "null") }) };
      return fault === "lost-reply" ? undefined : { headers: { "x-oauth-scopes": bot.scopes.join(",") }, body };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.violation) this.#workspace.violations.push(`${method}: ${error.violation}`);
      return { body: error.body };
    }
  }

  #nextFault(lane) {
    const earlyMs = (this.#retryAt.get(lane) ?? 0) - Date.now();
    // Timers may fire a few milliseconds early.
    if (earlyMs > 20) {
      this.#workspace.violations.push(`${lane}: called ${earlyMs} ms before Retry-After had passed`);
      return "rate-limit";
    }
    if (this.fault.times <= 0) return undefined;
    this.fault.times--;
    if (this.fault.kind === "rate-limit") this.#retryAt.set(lane, Date.now() + this.fault.retryAfterSeconds * 1000);
    return this.fault.kind;
  }

  #need(bot, scope) {
    if (!bot.scopes.includes(scope)) throw new Refusal("missing_scope", { needed: scope, provided: bot.scopes.join() });
  }

  #joined(bot, id) {
    const channel = this.#workspace.channels.get(id);
    demand(channel, "channel_not_found");
    const outside = channel.type === "channel" ? "not_in_channel" : "channel_not_found";
    demand(this.#workspace.isMember(channel, bot.id), outside);
    return channel;
  }

  #writable(bot, id) {
    this.#need(bot, "chat:write");
    const channel = this.#joined(bot, id);
    demand(!channel.archived, "is_archived");
    demand(!channel.refusal, channel.refusal);
    demand(channel.type !== "im" || bot.messagesTab, "messages_tab_disabled");
    return channel;
  }

  #own(bot, args, refusal) {
    const message = this.#writable(bot, args.channel).byTs.get(args.ts);
    demand(message, "message_not_found");
    demand(message.bot === bot, refusal);
    return message;
  }

  #methods = {
    "auth.test": (bot) => ({ team: "Example", team_id: "T0", user: "countersign", user_id: bot.id, bot_id: bot.botId }),

    "apps.connections.open": (bot) => ({ url: this.#dispatcher.socketUrl(bot) }),

    "conversations.open": (bot, { users }) => {
      this.#need(bot, "im:write");
      const person = this.#workspace.people.get(users);
      demand(person, "user_not_found");
      demand(!person.botId, "cannot_dm_bot");
      const inBoth = (channel) => channel.members?.includes(person.id) && channel.members.includes(bot.id);
      demand(!person.external || this.#workspace.channels.values().some(inBoth), "invalid_user_combination");
      return { channel: { id: this.#workspace.direct(bot.id, person.id).id } };
    },

    "conversations.history": (bot, args) => {
      const channel = this.#joined(bot, args.channel);
      this.#need(bot, READING[channel.type].scope);
      const newest = [...(channel.threads.get(undefined) ?? [])].reverse().slice(0, Number(args.limit ?? 100));
      return { messages: newest.map(({ ts, text }) => ({ type: "message", ts, text })) };
    },

    "chat.postMessage": (bot, args) => {
      const channel = this.#writable(bot, args.channel);
      const seen = readMessage(args);
      const message = this.#workspace.addMessage(channel, args.thread_ts, { bot, ...seen, offered: seen.buttons });
      const { text, blocks } = args;
      const author = { user: bot.id, bot_id: bot.botId, app_id: bot.appId };
      void this.#dispatcher.announce(message, { ...author, text, blocks: blocks ?? undefined });
      return { channel: channel.id, ts: message.ts };
    },

    "chat.update": (bot, args) => {
      const message = this.#own(bot, args, "cant_update_message");
      // An edit has no way to turn previews off.
      Object.assign(message, readMessage({ ...args, unfurl_links: undefined }));
      if (message.buttons.length > 0) message.offered = message.buttons;
      const edited = { user: bot.id, bot_id: bot.botId, ts: message.ts, text: args.text };
      const change = { channel: message.channel, ts: this.#workspace.ts() };
      void this.#dispatcher.announce(change, { subtype: "message_changed", hidden: true, message: edited });
      return { channel: args.channel, ts: args.ts };
    },

    "chat.delete": (bot, args) => {
      this.#workspace.removeMessage(this.#own(bot, args, "cant_delete_message"));
      return { channel: args.channel, ts: args.ts };
    },

    "files.getUploadURLExternal": (bot, args) => {
      this.#need(bot, "files:write");
      return this.#files.announce(bot, args);
    },

    "files.completeUploadExternal": (bot, args) => {
      this.#need(bot, "files:write");
      const files = JSON.parse(args.files);
      const message = this.#files.share(bot, files[0].id, this.#writable(bot, args.channel_id), args.thread_ts);
      void this.#dispatcher.announce(message, {
        subtype: "file_share",
        user: bot.id,
        bot_id: bot.botId,
        text: "",
        files,
      });
      return { files };
    },

    "files.delete": (bot, args) => {
      this.#need(bot, "files:write");
      this.#files.delete(bot, args.file);
    },

    "chat.postEphemeral": (bot, args) => {
      const channel = this.#writable(bot, args.channel);
      const person = this.#workspace.people.get(args.user);
      demand(person && this.#workspace.isMember(channel, person.id), "user_not_in_channel");
      person.ephemerals.push({ ...readMessage(args), to: `channel:${channel.id}`, threadId: args.thread_ts });
      return { message_ts: this.#workspace.ts() };
    },

    "views.open": (bot, args) => {
      const trigger = this.#workspace.triggers.get(args.trigger_id);
      demand(trigger?.bot === bot, "invalid_trigger_id");
      demand(!trigger.used, "exchanged_trigger_id");
      demand(Date.now() <= trigger.expiresAt, "expired_trigger_id");
      const view = { ...JSON.parse(args.view), id: this.#workspace.id("V") };
      trigger.person.modal = { bot, view, input: readModal(view) };
      trigger.used = true;
      return { view };
    },
  };

  /** A post to a slash command's `response_url`, which takes five. */
  respond(triggerId, reply) {
    const trigger = this.#workspace.triggers.get(triggerId);
    try {
      demand(trigger && ++trigger.responses <= 5, "used_url", "the URL is unknown or used up");
      demand(reply.response_type !== "in_channel", "not_private", "a reply was shown to the whole channel");
      trigger.person.ephemerals.push({ ...readMessage(reply), to: `channel:${trigger.channelId}` });
      return { body: { ok: true } };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#workspace.violations.push(`response_url: ${error.violation}`);
      return { status: 400, body: error.body };
    }
  }
}
