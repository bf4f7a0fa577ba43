import type { FastifyReply } from "fastify";
import type { Core } from "../core/approvals/core.ts";
import { Refusal } from "./problems.ts";

/** The calls that are being held open: waits and event streams. */
export class HeldCalls {
  readonly #core: Core;
  readonly #held = new Set<AbortController>();
  #isClosing = false;

  constructor(core: Core) {
    this.#core = core;
  }

  /** The signal aborts when the caller hangs up or the server stops. */
  admit(reply: FastifyReply): AbortSignal {
    const limit = this.#core.config.server.limits.waiting;
    if (this.#held.size >= limit) {
      throw new Refusal(429, "too-many-waiting", `${limit} calls are already waiting (server.limits.waiting)`);
    }
    if (this.#isClosing || reply.raw.destroyed) return AbortSignal.abort();
    const call = new AbortController();
    this.#held.add(call);
    reply.raw.once("close", () => {
      this.#held.delete(call);
      call.abort("closed");
    });
    return call.signal;
  }

  close(): void {
    this.#isClosing = true;
    for (const call of this.#held) call.abort();
  }
}
