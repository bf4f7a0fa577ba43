import type { State } from "../../src/channel/index.ts";
import type { Config } from "./config.ts";

/** Conversation references: the service URL of each conversation, and each person's chat with the bot. */
export class References {
  readonly #config: Config;
  readonly #state: State;

  constructor(config: Config, state: State) {
    this.#config = config;
    this.#state = state;
  }

  /** The URL that a valid token last named for this conversation, or else the one in the config. */
  async serviceUrl(conversationId: string): Promise<string> {
    return (await this.#state.get(this.#key("service", conversationId))) ?? this.#config.serviceUrl;
  }

  saveServiceUrl(conversationId: string, verifiedUrl: string): Promise<void> {
    return this.#save(this.#key("service", conversationId), verifiedUrl);
  }

  async personalChat(userId: string): Promise<string | undefined> {
    const conversationId = await this.#state.get(this.#key("chat", userId));
    // Version 0.1.0 stored no owner.
    if (conversationId) await this.#save(this.#key("owner", conversationId), userId);
    return conversationId;
  }

  async savePersonalChat(userId: string, conversationId: string): Promise<void> {
    await this.#save(this.#key("owner", conversationId), userId);
    await this.#save(this.#key("chat", userId), conversationId);
  }

  /**
   * Forgets a personal chat that Teams cannot find, and returns whose it was, if that is known.
   * The owner stays stored, because other cards may still be queued for the chat.
   */
  async dropPersonalChat(conversationId: string): Promise<string | undefined> {
    const userId = await this.#state.get(this.#key("owner", conversationId));
    if (!userId) return undefined;
    const chatKey = this.#key("chat", userId);
    if ((await this.#state.get(chatKey)) === conversationId) await this.#state.delete(chatKey);
    await this.#state.delete(this.#key("service", conversationId));
    return userId;
  }

  /** Keys include the app id: a reference is valid for one bot only, and an account can be changed to another bot. */
  #key(kind: string, id: string): string {
    return `${this.#config.appId}/${kind}/${id}`;
  }

  async #save(key: string, value: string): Promise<void> {
    if ((await this.#state.get(key)) !== value) await this.#state.set(key, value);
  }
}
