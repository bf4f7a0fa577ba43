import { randomBytes } from "node:crypto";
import { backoff, pause } from "../../base/timing.ts";
import type { Address, Conversation, Reply } from "../../channel/index.ts";
import { type AccountSender, paced } from "../delivery/account-sender.ts";

const TRIES = 3;
/** While this many replies are waiting, replies to non-approvers are dropped. */
const MAX_WAITING = 50;

export interface Outgoing {
  reply: Reply;
  to: Conversation | Address;
  replyTo?: string;
  /** A reply to an approver goes ahead of new cards. Any other goes behind them, so that it cannot hold one up. */
  isUrgent: boolean;
}

/** Posts replies within the account's pacing, without making the event wait. They are not stored: the card is the record. */
export class Replier {
  readonly #accountSender: AccountSender;
  readonly #signal: AbortSignal;
  readonly #sending = new Set<Promise<void>>();

  constructor(accountSender: AccountSender, signal: AbortSignal) {
    this.#accountSender = accountSender;
    this.#signal = signal;
  }

  send(outgoing: Outgoing): void {
    if (!outgoing.isUrgent && this.#sending.size >= MAX_WAITING) return;
    const sending = this.#post(outgoing).finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#sending);
  }

  async #post({ reply, to, replyTo, isUrgent }: Outgoing): Promise<void> {
    const { connection } = this.#accountSender;
    const options = { key: `r-${randomBytes(10).toString("hex")}`, replyTo };
    const rank = isUrgent ? 0 : Number.POSITIVE_INFINITY;
    const signal = AbortSignal.any([this.#signal]);
    for (let tries = 1; tries <= TRIES && !signal.aborted; tries += 1) {
      try {
        const conversation = "type" in to ? await connection.resolve(to) : to;
        const post = (): Promise<unknown> => connection.post(conversation, reply, options);
        await paced(this.#accountSender, { conversation, method: "post", rank }, signal, async () => post);
        return;
      } catch (error) {
        if (this.#accountSender.recordFailure(error).fault.kind === "permanent") return;
        await pause(backoff(tries), signal);
      }
    }
  }
}
