import type { App, Receiver } from "@slack/bolt";
import { type Log, waitAtMost } from "../../src/channel/index.ts";
import type { SlackApi } from "./api.ts";

/** Slack allows 3 s, including the time on the network. */
const ACK_WITHIN_MS = 2000;

/**
 * Passes payloads from the socket or the webhook to Bolt, and decides when Slack gets its acknowledgement.
 * With Bolt's own receivers a message is acknowledged before any listener runs, so a crash could lose an answer.
 */
export class AckAfterStoreReceiver implements Receiver {
  readonly #api: SlackApi;
  readonly #log: Log;
  #app!: App;

  constructor(api: SlackApi, log: Log) {
    this.#api = api;
    this.#log = log;
  }

  init(app: App): void {
    this.#app = app;
  }

  // There is nothing to start or stop: `Connection.listen` owns the socket, and Countersign's server owns the webhook.
  async start(): Promise<void> {}
  async stop(): Promise<void> {}

  /**
   * Resolves with true, meaning "acknowledge it", once the payload is handled or the deadline has come. False means
   * that the answer was not stored and its sender could not be told. Slack then retries, or shows its own error.
   */
  async receive(body: unknown): Promise<boolean> {
    if (typeof body !== "object" || body === null) return true;
    // Reading a message needs the bot's own id. The deadline starts after that, so none is acknowledged unread.
    if ("event" in body && !(await this.#succeeds(this.#api.identity()))) return false;
    const handled = this.#app.processEvent({ body, ack: async () => {} });
    return waitAtMost(ACK_WITHIN_MS, this.#succeeds(handled), true);
  }

  async #succeeds(work: Promise<unknown>): Promise<boolean> {
    try {
      await work;
      return true;
    } catch (error) {
      this.#log.warn(`could not handle an event from Slack: ${(error as Error).message}`);
      return false;
    }
  }
}
