import { randomBytes } from "node:crypto";
import type { Address, Conversation, Reply } from "../channel/index.ts";
import { type Outlet, paced } from "../delivery/outlet.ts";
import { backoff, pause } from "../timing.ts";

const TRIES = 3;
/** Beyond this, strangers get no reply until some have gone out. */
const MOST_WAITING = 50;

export interface Outgoing {
  reply: Reply;
  to: Conversation | Address;
  replyTo?: string;
  /** An approver's reply goes ahead of cards. Anyone else's goes behind them, so that it cannot hold one up. */
  isUrgent: boolean;
}

/** Posts replies within the account's pacing, without making the event wait. They are not stored: the card is the record. */
export class Replier {
  readonly #outlet: Outlet;
  readonly #signal: AbortSignal;
  readonly #sending = new Set<Promise<void>>();

  constructor(outlet: Outlet, signal: AbortSignal) {
    this.#outlet = outlet;
    this.#signal = signal;
  }

  send(outgoing: Outgoing): void {
    if (!outgoing.isUrgent && this.#sending.size >= MOST_WAITING) return;
    const sending = this.#post(outgoing).finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#sending);
  }

  async #post({ reply, to, replyTo, isUrgent }: Outgoing): Promise<void> {
    const { connection } = this.#outlet;
    const options = { key: `r-${randomBytes(10).toString("hex")}`, replyTo };
    const turn = { deadline: isUrgent ? 0 : Number.POSITIVE_INFINITY, signal: AbortSignal.any([this.#signal]) };
    for (let tries = 1; tries <= TRIES && !turn.signal.aborted; tries += 1) {
      try {
        const conversation = "type" in to ? await connection.resolve(to) : to;
        await paced(this.#outlet, conversation, turn, async () => () => connection.post(conversation, reply, options));
        return;
      } catch (error) {
        if (this.#outlet.failed(error).fault.kind === "permanent") return;
        await pause(backoff(tries), turn.signal);
      }
    }
  }
}
