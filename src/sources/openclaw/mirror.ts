import { ChannelError } from "../../channel/index.ts";
import type { SourceHost, SourceOutcome, SourceRef } from "../../model/source.ts";
import { type Decision, KINDS, type Kind } from "../../model/terms.ts";
import { type GatewayConfig, GatewayConnection } from "./connection.ts";
import type { Device } from "./device.ts";
import { badFields } from "./errors.ts";
import { deciderOf, type EndedApproval, outcomeOf, resolvedEvent } from "./outcomes.ts";
import { pendingRequest } from "./requests.ts";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 10_000;

interface Offer {
  kind: string;
  allowedDecisions?: readonly string[];
}

/**
 * Keeps our approvals in step with a gateway's, for the life of one connection. After a failed step it catches up again
 * on the same connection. Reconnecting would be simpler, but a gateway that is shutting down accepts answers only on
 * the connections that it already has.
 */
export class Mirror {
  readonly connection: GatewayConnection;
  readonly #host: SourceHost;
  readonly #signal: AbortSignal;
  /**
   * The kind and decisions of each pending approval. They are cached because a gateway that is shutting down no longer
   * answers lookups.
   */
  readonly #offers = new Map<string, Offer>();
  readonly #opened = Promise.withResolvers<void>();
  /** Events and catch-ups run one at a time, so an old list never undoes a newer outcome. */
  #queue: Promise<void> = this.#opened.promise;
  #catchUpDue: NodeJS.Timeout | undefined;
  #retryMs = FIRST_RETRY_MS;
  #finished = false;

  constructor(config: GatewayConfig, device: Device, host: SourceHost, signal: AbortSignal) {
    this.#host = host;
    this.#signal = signal;
    this.connection = new GatewayConnection(config, device, {
      event: (name, payload) => this.#take(name, payload),
      gap: () => this.#catchUpIn(0),
    });
  }

  /** Connects and catches up. Events that arrive meanwhile wait their turn. */
  async start(): Promise<void> {
    try {
      await this.connection.open();
      await this.#catchUp();
    } finally {
      this.#opened.resolve();
    }
  }

  /** Starts nothing new, and resolves when the events that were already received have been applied. */
  finish(): Promise<void> {
    this.#finished = true;
    clearTimeout(this.#catchUpDue);
    return this.#queue;
  }

  async submit(ref: SourceRef, decision: Decision): Promise<SourceOutcome> {
    let offer = this.#offers.get(ref.id);
    if (!offer) {
      const approval = await this.connection.get(ref.id);
      if (approval.status !== "pending") return this.#outcomeOf(approval);
      offer = approval.presentation;
    }
    if (offer.kind !== ref.kind || !offer.allowedDecisions?.includes(decision)) {
      const cause = `the gateway does not offer ${decision} on this ${ref.kind} approval`;
      throw ChannelError.permanent("not-on-offer", cause, "Answer it in OpenClaw, or let it expire.");
    }
    return this.#outcomeOf(await this.connection.resolve(ref, decision));
  }

  /**
   * Uses the decider that the gateway recorded, so an answer is recognized as ours even if the reply to its first
   * submission was lost.
   */
  #outcomeOf(approval: EndedApproval): SourceOutcome {
    return outcomeOf(approval, deciderOf(approval, this.connection.deviceId));
  }

  #take(name: string, payload: unknown): void {
    for (const kind of KINDS) {
      if (name === `${kind}.approval.requested`) this.#enqueue(() => this.#raise(kind, payload));
      if (name === `${kind}.approval.resolved`) this.#enqueue(() => this.#end(kind, payload));
    }
  }

  async #raise(kind: Kind, payload: unknown): Promise<void> {
    const { data, error } = pendingRequest[kind].safeParse(payload);
    if (error) return this.#host.log.warn(`Skipped a malformed ${kind} request: ${badFields(error)}`);
    this.#offers.set(data.id, { kind, allowedDecisions: data.request.allowedDecisions });
    await this.#host.raised(data);
  }

  async #end(kind: Kind, payload: unknown): Promise<void> {
    const { data, error } = resolvedEvent.safeParse(payload);
    if (error) {
      this.#host.log.warn(`Skipped a malformed ${kind} outcome: ${badFields(error)}`);
      return this.#catchUpIn(0);
    }
    const ref = { id: data.id, kind };
    this.#offers.delete(ref.id);
    if (data.decision === "deny") return this.#confirm(ref, data.resolvedBy);
    const by = data.resolvedBy === this.connection.name ? undefined : data.resolvedBy || "OpenClaw";
    await this.#host.ended(ref, { status: "allowed", decision: data.decision, by });
  }

  /** Asks how an approval ended. Only an event has the decider's display name, so it is passed in. */
  async #confirm(ref: SourceRef, displayName?: string | null): Promise<void> {
    const approval = await this.connection.get(ref.id);
    if (approval.status === "pending") return;
    const decider = deciderOf(approval, this.connection.deviceId);
    await this.#host.ended(ref, outcomeOf(approval, decider && (displayName || decider)));
  }

  async #catchUp(): Promise<void> {
    const lists = await Promise.all(KINDS.map(async (kind) => ({ kind, items: await this.connection.list(kind) })));
    this.#offers.clear();
    for (const { kind, items } of lists) {
      for (const item of items) await this.#attempt(() => this.#raise(kind, item));
    }
    if (this.#signal.aborted) return;
    // What the gateway has just listed is pending; anything else may have ended unseen.
    for (const ref of await this.#host.unconfirmed()) {
      if (!this.#offers.has(ref.id)) await this.#attempt(() => this.#confirm(ref));
    }
    if (!this.#catchUpDue) this.#retryMs = FIRST_RETRY_MS;
  }

  #enqueue(step: () => Promise<void>): void {
    this.#queue = this.#queue.then(() => this.#attempt(step));
  }

  /** One step's failure holds up no other. */
  async #attempt(step: () => Promise<void>): Promise<void> {
    if (this.#signal.aborted) return;
    try {
      await step();
    } catch (error) {
      if (this.#finished || this.#catchUpDue) return;
      this.#host.log.warn(`Fell behind the gateway, and will catch up: ${(error as Error).message}`);
      this.#catchUpIn(this.#retryMs);
      this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    }
  }

  #catchUpIn(delayMs: number): void {
    if (this.#finished) return;
    this.#catchUpDue ??= setTimeout(() => {
      this.#enqueue(() => {
        this.#catchUpDue = undefined;
        return this.#catchUp();
      });
    }, delayMs);
  }
}
