import { once } from "node:events";
import type { Api } from "grammy";
import type { CallbackQuery, Update } from "grammy/types";
import { type Host, type Session, waitAtMost } from "../../src/channel/index.ts";
import { rethrow } from "./errors.ts";
import { buttonEvent, textEvent } from "./events.ts";
import { toast } from "./render.ts";

export const LONG_POLL_SECONDS = 25;
/** Telegram refuses a late acknowledgement, and the tap then looks to its sender as if it had failed. */
const ACKNOWLEDGE_WITHIN_MS = 2500;

/** grammy's types ask for a polyfilled `AbortSignal`, but Node's own works. */
type SdkSignal = Parameters<Api["getMe"]>[0];

/** One run of long polling. Telegram deletes the updates below the offset, so it moves only once they are stored. */
export class Poller {
  readonly #api: Api;
  readonly #host: Host;
  readonly #session: Session;
  readonly #signal: SdkSignal;

  constructor(api: Api, host: Host, session: Session) {
    this.#api = api;
    this.#host = host;
    this.#session = session;
    this.#signal = session.signal as SdkSignal;
  }

  async run(): Promise<void> {
    const { signal } = this.#session;
    const ended = new AbortController();
    try {
      // Racing against the signal lets the session stop even while the store is stalled.
      await Promise.race([this.#poll(), once(signal, "abort", { signal: ended.signal })]);
    } catch (error) {
      if (!signal.aborted) rethrow(error);
    } finally {
      ended.abort();
    }
  }

  async #poll(): Promise<void> {
    const bot = await this.#api.getMe(this.#signal);
    // Each bot numbers its own updates, and an account's token can change.
    const offsetKey = `offset:${bot.id}`;
    let offset = Number((await this.#host.state.get(offsetKey)) ?? 0);
    const next = (timeout: number): Promise<Update[]> =>
      this.#api.getUpdates({ offset, timeout, allowed_updates: ["message", "callback_query"] }, this.#signal);

    // A poll that returns at once shows that answers can arrive, before any card goes out.
    let updates = await next(0);
    this.#session.ready();
    this.#inBackground("set the command menu", this.#completeMenu());

    for (;;) {
      // One at a time, so that the answer given first is the one that wins.
      for (const { message, callback_query: tap } of updates) {
        this.#session.signal.throwIfAborted();
        const event = message && textEvent(message, bot);
        if (event) await this.#host.receive(event);
        if (tap) await this.#receiveTap(tap);
      }
      const last = updates.at(-1);
      if (last) {
        // This may be lower than before: Telegram starts at a random number after a quiet week.
        offset = last.update_id + 1;
        await this.#host.state.set(offsetKey, String(offset));
      }
      updates = await next(LONG_POLL_SECONDS);
    }
  }

  /** Telegram accepts one acknowledgement for each tap, and shows a spinner on the button until it arrives. */
  async #receiveTap(tap: CallbackQuery): Promise<void> {
    let acknowledged = false;
    const acknowledge = (text?: string, alert = false): void => {
      if (acknowledged) return;
      acknowledged = true;
      const call = this.#api.answerCallbackQuery(tap.id, { text, show_alert: alert }, this.#signal);
      this.#inBackground("acknowledge a tap", call);
    };

    const event = buttonEvent(tap);
    if (!event) return acknowledge();
    const stored = this.#host
      .receive({ ...event, reply: async (reply) => acknowledge(toast(reply), !reply.accepted) })
      .then(() => undefined);
    acknowledge(await waitAtMost(ACKNOWLEDGE_WITHIN_MS, stored, "Still working. The card will show the outcome."));
    await stored;
  }

  /** Adds the commands that the menu lacks. What is there stays, since the bot's owner may have written it. */
  async #completeMenu(): Promise<void> {
    const menu = await this.#api.getMyCommands({}, this.#signal);
    const missing = (this.#host.commands ?? [])
      .filter(({ name }) => !menu.some(({ command }) => command === name))
      .map(({ name, description, usage }) => ({
        command: name,
        description: usage ? `${description}: /${name} ${usage}` : description,
      }));
    if (missing.length > 0) await this.#api.setMyCommands([...menu, ...missing], {}, this.#signal);
  }

  /** Runs an optional call without waiting for it, so that it cannot delay an answer or make it fail. */
  #inBackground(task: string, work: Promise<unknown>): void {
    work.catch((error: Error) => this.#host.log.debug(`could not ${task}: ${error.message}`));
  }
}
