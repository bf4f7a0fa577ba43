import type { ApprovalRecord } from "../../model/api.ts";
import { readEvents } from "./events.ts";
import { sessionKey } from "./session.ts";

// Without HTTP/2 a browser allows six connections to a server, so a stream for each tab would leave none for an answer.
// One tab, the leader, reads the stream and relays it. A tab with no leader connects, and leads once its stream opens.
// Web Locks would elect a leader for us, but plain HTTP lacks them, and a frozen tab keeps its lock.

const PING_EVERY_MS = 1500;

/** Each stream has a `term`, higher than any that its tab had seen. Of two leaders, the lower term steps down. */
type Message =
  | { type: "ping" }
  | { type: "open" | "closed"; term: number }
  | { type: "record"; term: number; record: ApprovalRecord };

export interface Listener {
  /** Called for each new stream. No record is passed on until this resolves, and none from before it is missed. */
  onOpen(): Promise<void>;
  onRecord(record: ApprovalRecord): void;
}

class SharedStream {
  readonly #listener: Listener;
  readonly #channel = new BroadcastChannel(`events ${sessionKey.get()}`);
  readonly #ended = new AbortController();
  #role: "connecting" | "leader" | "follower" = "connecting";
  #term = 0;
  #ownStream: AbortController | undefined;
  #isPingUnanswered = false;
  #delivered: Promise<void> = Promise.resolve();

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  run(stop: AbortSignal): Promise<void> {
    const { signal } = this.#ended;
    this.#channel.addEventListener("message", ({ data }) => this.#receive(data), { signal });
    stop.addEventListener("abort", this.#end, { signal });
    addEventListener("pagehide", this.#end, { signal });
    document.addEventListener("freeze", this.#end, { signal });
    const timer = setInterval(() => this.#checkLeader(), PING_EVERY_MS);
    this.#connect();
    return new Promise<unknown>((resolve) => signal.addEventListener("abort", resolve)).then(() =>
      clearInterval(timer),
    );
  }

  readonly #end = (): void => {
    if (this.#role === "leader") this.#post({ type: "closed", term: this.#term });
    this.#ended.abort();
    this.#ownStream?.abort();
    this.#channel.close();
  };

  #post(message: Message): void {
    if (!this.#ended.signal.aborted) this.#channel.postMessage(message);
  }

  /** Calls the listener in order, each call after the one before has finished. */
  #deliver(call: () => void | Promise<void>): void {
    this.#delivered = this.#delivered.then(() => (this.#ended.signal.aborted ? undefined : call())).catch(this.#end);
  }

  /** Connects without waiting for the ping's answer, so that a lone tab starts at once. */
  #connect(): void {
    const stream = new AbortController();
    this.#ownStream = stream;
    this.#role = "connecting";
    this.#post({ type: "ping" });
    const onOpen = (): void => {
      this.#role = "leader";
      // The fraction separates tabs that connect at the same moment.
      this.#term = Math.floor(this.#term) + 1 + Math.random();
      this.#post({ type: "open", term: this.#term });
      this.#deliver(this.#listener.onOpen);
    };
    const onRecord = (record: ApprovalRecord): void => {
      this.#post({ type: "record", term: this.#term, record });
      this.#deliver(() => this.#listener.onRecord(record));
    };
    const onEnd = (): void => {
      if (!stream.signal.aborted) this.#end();
    };
    readEvents({ onOpen, onRecord }, stream.signal).then(onEnd, onEnd);
  }

  #follow(term: number): void {
    this.#ownStream?.abort();
    this.#role = "follower";
    this.#isPingUnanswered = false;
    if (term > this.#term) this.#deliver(this.#listener.onOpen);
    this.#term = term;
  }

  /** Followers ask and the leader answers, because a browser slows a hidden tab's timers but not its messages. */
  #checkLeader(): void {
    if (this.#role !== "follower") return;
    if (this.#isPingUnanswered) this.#connect();
    else this.#post({ type: "ping" });
    this.#isPingUnanswered = true;
  }

  #receive(message: Message): void {
    if (message.type === "ping" || message.term < this.#term) {
      if (this.#role === "leader") this.#post({ type: "open", term: this.#term });
    } else if (message.type === "open") {
      this.#follow(message.term);
    } else if (message.term === this.#term) {
      if (message.type === "record") this.#deliver(() => this.#listener.onRecord(message.record));
      else if (this.#role === "follower") this.#connect();
    }
  }
}

/** Follows the server's events together with the session's other tabs. Resolves when this tab no longer gets them. */
export async function listen(listener: Listener, stop: AbortSignal): Promise<void> {
  if (!stop.aborted) await new SharedStream(listener).run(stop);
}
