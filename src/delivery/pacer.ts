import type { Conversation, Pacing, Rate } from "../channel/index.ts";
import { pause } from "../timing.ts";

/** Bounds the sockets that one account holds open. */
const IN_FLIGHT: Rate = { count: 32, perMs: 0 };

/** Call it when the platform has answered, or with false if no call was made after all. */
export type Release = (used: boolean) => void;

/**
 * One rate, as permits that come back `perMs` after their call has ended. Counting from the end means that the
 * platform sees the rate kept, whatever the network does to the timing. The nearest deadline is served first.
 */
class Gate {
  readonly #rate: Rate;
  readonly #onIdle: () => void;
  readonly #waiting: { deadline: number; admit(): void }[] = [];
  #taken = 0;

  constructor(rate: Rate, onIdle: () => void = () => {}) {
    this.#rate = rate;
    this.#onIdle = onIdle;
  }

  get isIdle(): boolean {
    return this.#taken === 0;
  }

  async enter(deadline: number, signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return false;
    if (this.#taken < this.#rate.count) {
      this.#taken += 1;
      return true;
    }
    return new Promise((resolve) => {
      const giveUp = (): void => {
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
        resolve(false);
      };
      const waiter = {
        deadline,
        admit(): void {
          signal.removeEventListener("abort", giveUp);
          resolve(true);
        },
      };
      signal.addEventListener("abort", giveUp);
      this.#waiting.splice(this.#waiting.findLastIndex((other) => other.deadline <= deadline) + 1, 0, waiter);
    });
  }

  leave(used: boolean): void {
    // A timer can fire a millisecond early.
    if (used && this.#rate.perMs > 0) setTimeout(() => this.#free(), this.#rate.perMs + 2).unref();
    else this.#free();
  }

  #free(): void {
    const next = this.#waiting.shift();
    if (next) next.admit();
    else if (--this.#taken === 0) this.#onIdle();
  }
}

/** Keeps one account's calls within its platform's limits, and within any `Retry-After`. */
export class Pacer {
  readonly #pacing: Pacing;
  readonly #account: Gate[];
  readonly #conversations = new Map<string, Gate[]>();
  /** When each conversation may be called again. The empty key stands for the account. */
  readonly #heldUntil = new Map<string, number>();

  constructor(pacing: Pacing) {
    this.#pacing = pacing;
    this.#account = [...pacing.account, IN_FLIGHT].map((rate) => new Gate(rate));
  }

  /** Waits for a turn. Undefined if the signal aborts first. */
  async acquire(conversation: Conversation, deadline: number, signal: AbortSignal): Promise<Release | undefined> {
    const entered: Gate[] = [];
    const release: Release = (used) => {
      for (const gate of entered.splice(0)) gate.leave(used);
    };
    // The conversation comes first, so that a call waiting on one chat holds up no other.
    for (const [key, gates] of [
      [conversation.id, this.#gatesOf(conversation)],
      ["", this.#account],
    ] as const) {
      for (const gate of gates) if (await gate.enter(deadline, signal)) entered.push(gate);
      while (this.#heldFor(key) > 0 && !signal.aborted) await pause(this.#heldFor(key), signal);
    }
    if (!signal.aborted) return release;
    release(false);
    return undefined;
  }

  /** Obeys a `Retry-After`, for one conversation or with none for the whole account. */
  hold(ms: number, conversation?: Conversation): void {
    const key = conversation?.id ?? "";
    this.#heldUntil.set(key, Date.now() + Math.max(ms + 2, this.#heldFor(key)));
  }

  #heldFor(key: string): number {
    const ms = (this.#heldUntil.get(key) ?? 0) - Date.now();
    if (ms <= 0) this.#heldUntil.delete(key);
    return ms;
  }

  #gatesOf({ id, direct }: Conversation): Gate[] {
    const forget = (): void => {
      if (gates.every((gate) => gate.isIdle)) this.#conversations.delete(id);
    };
    const gates: Gate[] =
      this.#conversations.get(id) ?? this.#pacing[direct ? "direct" : "group"].map((rate) => new Gate(rate, forget));
    if (gates.length > 0) this.#conversations.set(id, gates);
    return gates;
  }
}
