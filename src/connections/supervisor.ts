import { type Logger, redact } from "../base/log.ts";
import { atMost, backoff, pause } from "../base/timing.ts";
import { clip } from "../base/visible.ts";
import { ChannelError, type Session, type State } from "../channel/index.ts";
import type { ConnectionStatus } from "../model/api.ts";
import { failureInfoOf } from "../model/failure.ts";
import type { Store } from "../store/store.ts";
import { Lease } from "./lease.ts";
import { RetryWait } from "./retry.ts";

/** The back-off is reset once a connection has stayed up this long. */
const STABLE_MS = 10_000;
/**
 * The longest wait after a permanent error. It is long for an account, to stay within the platform's daily login limit,
 * and short for a source, which may only be waiting to be paired.
 */
const LONGEST_PERMANENT_RETRY_MS = { account: 300_000, source: 30_000 };
const FINISH_WORK_MS = 2500;
const FINISH_LISTENING_MS = 1000;

export interface SupervisorContext {
  store: Store;
  log: Logger;
  secrets(): readonly string[];
  onChange(): void;
  onFailure(name: string, code: string): void;
}

/** The tasks for an account or a source. Only the replica that holds its lease runs them. */
export interface ConnectionTasks {
  listen(session: Session): Promise<void>;
  /** Sends the stored deliveries or answers. It starts once the first attempt to connect has succeeded or failed. */
  work(signal: AbortSignal): Promise<void>;
  onReady(): void;
}

/** The same failure, without any credential that its text may hold. */
export function safeError(error: unknown, secrets: readonly string[]): ChannelError {
  const clean = (text: string): string => clip(redact(text, secrets), 1000);
  // Avoid `instanceof`: an adapter from another package may have its own copy of `ChannelError`.
  const { fault, code = "", message = String(error) } = (error ?? {}) as Partial<ChannelError>;
  if (fault?.kind === "rate-limited") return ChannelError.rateLimited(fault.retryAfterMs, fault.scope, fault);
  if (fault?.kind === "permanent") return ChannelError.permanent(code, clean(message), clean(fault.mend));
  return ChannelError.transient(clean(message));
}

/** Keeps one account or source connected, for as long as this replica holds it. */
export class Supervisor {
  readonly status: ConnectionStatus;
  readonly #lease: Lease;
  readonly #context: SupervisorContext;
  readonly #retry: RetryWait;
  readonly #stopWork = new AbortController();
  readonly #stopListening = new AbortController();
  readonly #release = new AbortController();
  #connectionError: ChannelError | undefined;
  #working: Promise<void> = Promise.resolve();
  #listening: Promise<void> = Promise.resolve();

  constructor(name: string, type: ConnectionStatus["type"], context: SupervisorContext) {
    this.status = { name, type, state: "standby", since: new Date().toISOString(), lastError: null };
    this.#context = context;
    this.#lease = new Lease(context.store, name);
    this.#retry = new RetryWait(context.store, name, (nextTry) => {
      this.status.nextTry = nextTry;
      context.onChange();
    });
  }

  /** The keys under this scope, guarded against a replica that has been replaced. */
  state(scope: string): State {
    return this.#lease.state(scope);
  }

  /**
   * The error that prevents sending: set if connecting has never succeeded, or has failed permanently. A transient drop
   * does not set it, since posting often works while only listening is down.
   */
  get connectionError(): ChannelError | undefined {
    return this.#connectionError;
  }

  /** Records a failure for admins, and returns it with secrets removed. */
  recordFailure(thrown: unknown): ChannelError {
    const error = safeError(thrown, this.#context.secrets());
    const failure = failureInfoOf(error);
    if (thrown !== this.#connectionError) this.#context.onFailure(this.status.name, error.code);
    if (error.fault.kind === "rate-limited") return error;

    const { lastError } = this.status;
    const isNew = failure.cause !== lastError?.cause || failure.mend !== lastError.mend;
    this.status.lastError = { ...failure, at: new Date().toISOString() };
    if (isNew) {
      this.#context.log.warn(failure.mend ? `${failure.cause}. To fix: ${failure.mend}` : failure.cause);
      this.#context.onChange();
    }
    return error;
  }

  async run(tasks: ConnectionTasks): Promise<void> {
    while (!this.#stopWork.signal.aborted) {
      const held = await this.#lease.begin(this.#release.signal);
      if (held.aborted || this.#stopWork.signal.aborted) continue;
      this.#setState("connecting");
      const tried = Promise.withResolvers<void>();
      const working = AbortSignal.any([held, this.#stopWork.signal]);
      this.#listening = this.#keepListening(tasks, AbortSignal.any([held, this.#stopListening.signal]), tried.resolve);
      await Promise.race([tried.promise, this.#listening]);
      this.#working = this.#keepWorking(tasks, working);
      await Promise.all([this.#listening, this.#working]);
      this.#setState("standby");
    }
  }

  /**
   * Stops sending first, since calls in flight may need the connection. Then it stops listening, and releases the lock.
   */
  async stop(): Promise<void> {
    this.#stopWork.abort();
    await atMost(FINISH_WORK_MS, this.#working);
    this.#stopListening.abort();
    await atMost(FINISH_LISTENING_MS, this.#listening);
    this.#release.abort();
  }

  #setState(state: ConnectionStatus["state"]): void {
    if (state === this.status.state) return;
    Object.assign(this.status, { state, since: new Date().toISOString() });
    if (state === "connected") this.#context.log.info("connected");
    this.#context.onChange();
  }

  async #keepWorking(tasks: ConnectionTasks, signal: AbortSignal): Promise<void> {
    for (let failures = 1; !signal.aborted; failures += 1) {
      await tasks.work(signal).catch((error: unknown) => this.recordFailure(error));
      await pause(backoff(failures, 250, 2000), signal);
    }
  }

  async #keepListening(tasks: ConnectionTasks, signal: AbortSignal, onTried: () => void): Promise<void> {
    let readyAt: number | undefined;
    const down = (thrown: unknown): ChannelError => {
      const error = this.recordFailure(thrown);
      this.#connectionError = readyAt === undefined || error.fault.kind === "permanent" ? error : undefined;
      this.#setState("failing");
      onTried();
      return error;
    };
    const ready = (): void => {
      readyAt = performance.now();
      this.#connectionError = undefined;
      this.#setState("connected");
      onTried();
      tasks.onReady();
    };

    for (let failures = 1; !signal.aborted; failures += 1) {
      const thrown = await tasks.listen({ signal, ready, interrupted: down }).then(
        () => ChannelError.transient("the connection ended"),
        (error: unknown) => error,
      );
      if (signal.aborted) return;
      if (this.status.state === "connected" && performance.now() - (readyAt ?? 0) > STABLE_MS) failures = 1;
      const { fault } = down(thrown);
      const longestMs = LONGEST_PERMANENT_RETRY_MS[this.status.type];
      const backoffMs = fault.kind === "permanent" ? backoff(failures, 2000, longestMs) : backoff(failures);
      const isRateLimited = fault.kind === "rate-limited";
      await this.#retry.wait(backoffMs + (isRateLimited ? fault.retryAfterMs : 0), isRateLimited, signal);
    }
  }
}
