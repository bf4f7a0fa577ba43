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

  /** Either from an activity whose token vouched for it, or from the config. */
  async serviceUrl(conversationId: string): Promise<string> {
    return (await this.#state.get(this.#key("service", conversationId))) ?? this.#config.serviceUrl;
  }

  keepServiceUrl(conversationId: string, vouchedUrl: string): Promise<void> {
    return this.#keep(this.#key("service", conversationId), vouchedUrl);
  }

  personalChat(userId: string): Promise<string | undefined> {
    return this.#state.get(this.#key("chat", userId));
  }

  keepPersonalChat(userId: string, conversationId: string): Promise<void> {
    return this.#keep(this.#key("chat", userId), conversationId);
  }

  /** A reference holds for one bot only, and an account can be given another. */
  #key(kind: string, id: string): string {
    return `${this.#config.appId}/${kind}/${id}`;
  }

  async #keep(key: string, value: string): Promise<void> {
    if ((await this.#state.get(key)) !== value) await this.#state.set(key, value);
  }
}
