import { ChannelError } from "../../channel/index.ts";
import type { QuestionAnswer } from "../../model/question.ts";
import { finishedWithoutCode } from "../../model/request.ts";
import type { SourceHost, SourceOutcome, SourceRef } from "../../model/source.ts";
import type { Decision } from "../../model/terms.ts";
import { type GatewayConfig, GatewayConnection } from "./connection.ts";
import type { Device } from "./device.ts";
import { badFields } from "./errors.ts";
import { withLookups } from "./lookups.ts";
import { namedNodes } from "./node-names.ts";
import { deciderOf, type EndedApproval, outcomeOf, resolvedEvent } from "./outcomes.ts";
import { QuestionMirror } from "./question-mirror.ts";
import { questionIdOf } from "./questions.ts";
import { FAMILIES, type Family, gatewayKindOf, kindOf, pendingRequest } from "./requests.ts";
import { Runs, type Step } from "./runs.ts";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 10_000;
const RECHECK_RUN_MS = 10_000;
const RECHECK_PENDING_MS = 30_000;

interface Offer {
  /** As the gateway names it. */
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
  readonly #warnOfKind: (kind: string) => void;
  readonly #questions: QuestionMirror;
  readonly #runs: Runs;
  /**
   * The kind and decisions of each pending approval. They are cached because a gateway that is shutting down no longer
   * answers lookups.
   */
  readonly #offers = new Map<string, Offer>();
  /** Who decided, for each outcome whose event is still in the queue. Only an event has a display name. */
  readonly #names = new Map<string, string>();
  readonly #opened = Promise.withResolvers<void>();
  /** Events and catch-ups run one at a time, so an old list never undoes a newer outcome. */
  #queue: Promise<void> = this.#opened.promise;
  #catchUpDue: NodeJS.Timeout | undefined;
  #rechecking: NodeJS.Timeout | undefined;
  #retryMs = FIRST_RETRY_MS;
  #finished = false;

  constructor(
    config: GatewayConfig,
    device: Device,
    host: SourceHost,
    signal: AbortSignal,
    warnOfKind: (kind: string) => void,
  ) {
    this.#host = host;
    this.#signal = signal;
    this.#warnOfKind = warnOfKind;
    this.connection = new GatewayConnection(config, device, {
      event: (name, payload) => this.#take(name, payload),
      gap: () => this.#catchUpIn(0),
    });
    this.#questions = new QuestionMirror(this.connection, host);
    this.#runs = new Runs(this.connection, host, (step) => {
      setTimeout(() => this.#finished || this.#enqueue(step), RECHECK_RUN_MS).unref();
    });
  }

  /** Connects and catches up. Events that arrive meanwhile wait their turn. */
  async start(): Promise<void> {
    this.#rechecking = setInterval(() => this.#enqueue(() => this.#recheck()), RECHECK_PENDING_MS).unref();
    try {
      await this.connection.open();
      // A node may be renamed before its first request.
      await namedNodes(this.connection, this.#host.state).catch((error: Error) =>
        this.#host.log.debug(`Could not learn the names of the nodes: ${error.message}`),
      );
      await this.#catchUp();
    } finally {
      this.#opened.resolve();
    }
  }

  /** Starts nothing new, and resolves when the events that were already received have been applied. */
  finish(): Promise<void> {
    this.#finished = true;
    clearTimeout(this.#catchUpDue);
    clearInterval(this.#rechecking);
    return this.#queue;
  }

  async submit(ref: SourceRef, decision: Decision, answers?: QuestionAnswer[]): Promise<SourceOutcome> {
    const question = questionIdOf(ref);
    if (question !== undefined) return this.#questions.submit(question, decision, answers);
    let offer = this.#offers.get(ref.id);
    if (!offer) {
      const approval = await this.connection.get(ref.id);
      if (approval.status !== "pending") return this.#outcomeOf(ref, approval);
      offer = approval.presentation;
    }
    if (kindOf(offer.kind) !== ref.kind || !offer.allowedDecisions?.includes(decision)) {
      const cause = `the gateway does not offer ${decision} on this ${ref.kind} approval`;
      throw ChannelError.permanent("not-on-offer", cause, "Answer it in OpenClaw, or let it expire.");
    }
    return this.#outcomeOf(ref, await this.connection.resolve({ id: ref.id, kind: offer.kind }, decision));
  }

  /**
   * Uses the decider that the gateway recorded, so an answer is recognized as ours even if the reply to its first
   * submission was lost.
   */
  #outcomeOf({ id }: SourceRef, approval: EndedApproval): SourceOutcome {
    const decider = deciderOf(approval, this.connection.deviceId);
    return outcomeOf(approval, decider && (this.#names.get(id) ?? decider));
  }

  #take(name: string, payload: unknown): void {
    const step = this.#stepFor(name, payload);
    if (step) this.#enqueue(step);
  }

  #stepFor(name: string, payload: unknown): Step | undefined {
    if (name === "question.requested") return () => this.#questions.raise(payload);
    if (name === "question.resolved") return () => this.#questions.end(payload);
    const [, prefix, verb] = /^(.+)\.approval\.(requested|resolved)$/.exec(name) ?? [];
    if (prefix === undefined) return this.#runs.stepFor(name, payload);

    const family = FAMILIES.find((each) => each === prefix);
    if (!family) return async () => this.#warnOfKind(prefix);
    if (verb === "requested") return () => this.#raise(family, payload);
    const { id, resolvedBy } = resolvedEvent.safeParse(payload).data ?? {};
    if (id && resolvedBy) this.#names.set(id, resolvedBy);
    return () => this.#end(family, payload).finally(() => this.#names.delete(id ?? ""));
  }

  /** `stored` holds the ids of requests that need no lookups, since we have them already. */
  async #raise(family: Family, payload: unknown, stored?: ReadonlySet<string>): Promise<void> {
    const { log } = this.#host;
    const { data, error } = pendingRequest[family].safeParse(payload);
    if (error) return log.warn(`Skipped a malformed ${family} request: ${badFields(error)}`);
    this.#offers.set(data.id, { kind: gatewayKindOf(family), allowedDecisions: data.request.allowedDecisions });
    this.#runs.follow(data);
    await this.#host.raised(
      stored?.has(data.id) ? data : await withLookups(this.connection, this.#host, data, payload),
    );
  }

  async #end(family: Family, payload: unknown): Promise<void> {
    const { data, error } = resolvedEvent.safeParse(payload);
    if (error) {
      this.#host.log.warn(`Skipped a malformed ${family} outcome: ${badFields(error)}`);
      return this.#catchUpIn(0);
    }
    const ref = { id: data.id, kind: kindOf(family) };
    this.#offers.delete(ref.id);
    if (data.decision === "deny") return this.#confirm(ref);
    const by = data.resolvedBy === this.connection.name ? undefined : data.resolvedBy || "OpenClaw";
    await this.#host.ended(ref, { status: "allowed", decision: data.decision, by });
    if (family === "exec") await this.#runs.allowed(ref.id);
    if (data.applicationStatus === "applied") await this.#host.ran(ref, finishedWithoutCode());
    if (data.applicationStatus === "not-applied")
      await this.#host.ran(ref, { state: "refused", reason: "OpenClaw did not apply the change" });
  }

  /** Asks how an approval ended. */
  async #confirm(ref: SourceRef): Promise<void> {
    const approval = await this.connection.get(ref.id);
    if (approval.status !== "pending") await this.#host.ended(ref, this.#outcomeOf(ref, approval));
  }

  /** Some endings have no event, as when the gateway finds nobody to ask, or moves a session to a worker. */
  async #recheck(): Promise<void> {
    if (this.#offers.size === 0) return;
    const lists = await Promise.all(FAMILIES.map((family) => this.connection.list(family)));
    const listed = new Set(lists.flat().map((item) => (item as { id?: unknown } | null)?.id));
    if (this.#offers.keys().some((id) => !listed.has(id))) this.#catchUpIn(0);
  }

  async #catchUp(): Promise<void> {
    const [questions, lists, stored] = await Promise.all([
      this.#questions.list(),
      Promise.all(FAMILIES.map(async (family) => ({ family, items: await this.connection.list(family) }))),
      this.#host.unconfirmed(),
    ]);
    const storedIds = new Set(stored.map(({ id }) => id));
    this.#offers.clear();
    for (const { family, items } of lists) {
      for (const item of items) await this.#attempt(() => this.#raise(family, item, storedIds));
    }
    for (const item of questions) await this.#attempt(() => this.#questions.raise(item));
    if (this.#signal.aborted) return;
    // What the gateway has just listed is pending; anything else may have ended unseen.
    for (const ref of await this.#host.unconfirmed()) {
      const question = questionIdOf(ref);
      if (question === undefined ? this.#offers.has(ref.id) : this.#questions.isPending(question)) continue;
      await this.#attempt(() => (question === undefined ? this.#confirm(ref) : this.#questions.confirm(question)));
    }
    for (const step of await this.#runs.catchUp()) await this.#attempt(step);
    if (!this.#catchUpDue) this.#retryMs = FIRST_RETRY_MS;
  }

  #enqueue(step: Step): void {
    this.#queue = this.#queue.then(() => this.#attempt(step));
  }

  /** One step's failure holds up no other. */
  async #attempt(step: Step): Promise<void> {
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
