import { type Api, InputFile } from "grammy";
import type { ReplyParameters } from "grammy/types";
import type {
  Address,
  Connection,
  Conversation,
  Host,
  Message,
  MessageRef,
  Network,
  PostOptions,
  Session,
  TextFile,
} from "../../src/channel/index.ts";
import { conversationAt } from "./address.ts";
import { createApi } from "./client.ts";
import { ignoreRefusal, rethrow, upgradedTo, webhookSet } from "./errors.ts";
import type { TelegramConfig } from "./index.ts";
import { keyboard } from "./keyboard.ts";
import { LONG_POLL_SECONDS, Poller } from "./poller.ts";
import { format } from "./render.ts";

const CALL_TIMEOUT_SECONDS = 15;
const UPLOAD_TIMEOUT_SECONDS = 60;
/** Ids between this and zero are basic groups, which get a new id when they become supergroups. */
const SUPERGROUP_IDS_BELOW = -1e12;

/** Where in a chat a new message goes. */
interface Place {
  message_thread_id?: number;
  reply_parameters?: ReplyParameters;
}

export class TelegramConnection implements Connection {
  readonly #api: Api;
  readonly #pollingApi: Api;
  readonly #uploadApi: Api;
  readonly #host: Host;

  constructor(config: TelegramConfig, network: Network, host: Host) {
    this.#api = createApi(config, network, CALL_TIMEOUT_SECONDS);
    this.#pollingApi = createApi(config, network, LONG_POLL_SECONDS + CALL_TIMEOUT_SECONDS);
    this.#uploadApi = createApi(config, network, UPLOAD_TIMEOUT_SECONDS);
    this.#host = host;
  }

  listen(session: Session): Promise<void> {
    return new Poller(this.#pollingApi, this.#host, session).run();
  }

  async resolve({ id, threadId }: Address): Promise<Conversation> {
    const chatId = id.startsWith("@") ? (await this.#api.getChat(id).catch(rethrow)).id : Number(id);
    const isBasicGroup = chatId < 0 && chatId > SUPERGROUP_IDS_BELOW;
    const upgraded = isBasicGroup ? await this.#host.state.get(`upgraded:${chatId}`) : undefined;
    return conversationAt(upgraded ?? chatId, threadId);
  }

  post(conversation: Conversation, message: Message, { replyTo }: PostOptions): Promise<MessageRef> {
    const { text, options } = content(message);
    return this.#send(conversation, replyTo, (chatId, place) =>
      this.#api.sendMessage(chatId, text, { ...options, ...place }),
    );
  }

  /** A file makes no sound, since its card does. */
  upload(conversation: Conversation, { name, text }: TextFile, { replyTo }: PostOptions): Promise<MessageRef> {
    const options = { disable_notification: true, disable_content_type_detection: true };
    return this.#send(conversation, replyTo, (chatId, place) =>
      this.#uploadApi.sendDocument(chatId, new InputFile(Buffer.from(text), name), { ...options, ...place }),
    );
  }

  async update({ conversation, id }: MessageRef, message: Message): Promise<void> {
    const { text, options } = content(message);
    await this.#api
      .editMessageText(conversation.id, Number(id), text, options)
      .catch(ignoreRefusal(/message is not modified|message to edit not found|MESSAGE_ID_INVALID/));
  }

  async remove({ conversation, id }: MessageRef): Promise<void> {
    await this.#api.deleteMessage(conversation.id, Number(id)).catch(ignoreRefusal(/message to delete not found/));
  }

  async identify(): Promise<string> {
    const [bot, webhook] = await Promise.all([this.#api.getMe(), this.#api.getWebhookInfo()]).catch(rethrow);
    if (webhook.url) throw webhookSet();
    return `@${bot.username}`;
  }

  /** Sends "typing…", which needs permission to write but leaves no message. `getChat` passes even for a blocked bot. */
  async reach(address: Address): Promise<void> {
    const conversation = await this.resolve(address);
    await this.#followingUpgrade(conversation, (target) =>
      this.#api.sendChatAction(target.id, "typing", topic(target)),
    );
  }

  #send(
    conversation: Conversation,
    replyTo: string | undefined,
    call: (chatId: string, place: Place) => Promise<{ message_id: number }>,
  ): Promise<MessageRef> {
    return this.#followingUpgrade(conversation, async (target) => {
      // Message ids from before an upgrade to a supergroup are not valid in it.
      const replyToId = target === conversation && replyTo;
      const sent = await call(target.id, {
        ...topic(target),
        reply_parameters: replyToId ? { message_id: Number(replyToId), allow_sending_without_reply: true } : undefined,
      });
      return { conversation: target, id: String(sent.message_id) };
    });
  }

  async #followingUpgrade<T>(conversation: Conversation, call: (target: Conversation) => Promise<T>): Promise<T> {
    try {
      return await call(conversation);
    } catch (error) {
      const supergroup = upgradedTo(error) ?? rethrow(error);
      await this.#host.state.set(`upgraded:${conversation.id}`, String(supergroup));
      this.#host.log.warn(`group ${conversation.id} became supergroup ${supergroup}: put the new id in the config`);
      return call(conversationAt(supergroup, conversation.threadId)).catch(rethrow);
    }
  }
}

/** The arguments common to a post and an edit. An edit with no keyboard removes the old buttons. */
function content(message: Message): { text: string; options: NonNullable<Parameters<Api["editMessageText"]>[3]> } {
  const { text, entities } = format(message);
  return { text, options: { entities, reply_markup: keyboard(message), link_preview_options: { is_disabled: true } } };
}

function topic({ threadId }: Conversation): Pick<Place, "message_thread_id"> {
  return threadId === undefined ? {} : { message_thread_id: Number(threadId) };
}
