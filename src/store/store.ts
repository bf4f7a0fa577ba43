import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditEntry } from "../model/audit.ts";
import { type Change, type Database, StoreError } from "./database.ts";
import type { Db } from "./tables.ts";
import { Transaction } from "./transaction.ts";

const BATCH_SIZE = 128;

interface Job {
  run(tx: Transaction): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** With no item, anything in the topic may have changed. */
type Watcher = (item?: string) => void;

/**
 * The source of truth. Writes run one at a time across all replicas, so a job can read, decide and write without a
 * race. Jobs that are queued together share one transaction, and so one flush to disk.
 */
export class Store {
  /** For reads outside a write. Inside one, use the transaction's `db`. */
  readonly db: Db;
  readonly now: () => number;
  readonly #database: Database;
  readonly #onError: (error: Error) => void;
  readonly #watchers = new Map<string, Set<Watcher>>();
  readonly #auditListeners: ((entry: AuditEntry) => void)[] = [];
  readonly #queue: Job[] = [];
  #draining: Promise<void> | undefined;
  #closed = false;

  constructor(database: Database, now: () => number = Date.now, onError: (error: Error) => void = () => {}) {
    this.#onError = onError;
    this.db = database.db;
    this.now = now;
    this.#database = database;
    database.peers?.onChanges((changes) =>
      this.#publish(changes ?? [...this.#watchers.keys()].map((topic) => [topic])),
    );
  }

  /** Whether other replicas may be using it too. */
  get isShared(): boolean {
    return this.#database.peers !== undefined;
  }

  /** Resolves once the job's work is on disk. A job may be run twice, so it must touch nothing but the transaction. */
  write<T>(run: (tx: Transaction) => Promise<T>): Promise<T> {
    if (this.#closed) return Promise.reject(new StoreError(new Error("the server is stopping")));
    return new Promise<T>((resolve, reject) => {
      this.#queue.push({ run, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** Returns the function that stops watching. */
  watch(topic: string, watcher: Watcher): () => void {
    const watchers = this.#watchers.get(topic) ?? new Set();
    this.#watchers.set(topic, watchers.add(watcher));
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchers.delete(topic);
    };
  }

  /** Calls the listener with each audit entry that this replica commits. */
  onAudit(listener: (entry: AuditEntry) => void): void {
    this.#auditListeners.push(listener);
  }

  /** As `Peers.hold`. A server with no replicas gets every lock at once. */
  async hold(name: string, signal: AbortSignal): Promise<AbortSignal> {
    return this.#database.peers?.hold(name, signal) ?? signal;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#draining;
    await this.#database.close();
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await nextTurn();
      await this.#commit(this.#queue.splice(0, BATCH_SIZE));
    }
    this.#draining = undefined;
  }

  async #commit(jobs: Job[]): Promise<void> {
    const { peers } = this.#database;
    const results: unknown[] = [];
    let tx: Transaction;
    try {
      tx = await this.db.transaction().execute(async (db) => {
        const head = db.selectFrom("head").selectAll();
        const opened = new Transaction(
          db,
          await (peers ? head.forUpdate() : head).executeTakeFirstOrThrow(),
          this.now(),
        );
        for (const job of jobs) results.push(await job.run(opened));
        await opened.flush();
        if (opened.changes.length > 0) await peers?.announce(db, opened.changes);
        return opened;
      });
    } catch (error) {
      // The store is down, so fail the queued jobs too. Otherwise each batch would wait for the same time-out.
      if (error instanceof StoreError) for (const job of [...jobs, ...this.#queue.splice(0)]) job.reject(error);
      else if (jobs.length === 1) jobs[0]?.reject(error);
      // One job's own fault must not fail those that happened to share its transaction.
      else for (const job of jobs) await this.#commit([job]);
      return;
    }
    for (const [index, job] of jobs.entries()) job.resolve(results[index]);
    // With replicas, even our own changes arrive as database notifications, so watchers wake even if the reply to the
    // commit was lost.
    if (!peers) this.#publish(tx.changes);
    for (const entry of tx.entries) for (const listener of this.#auditListeners) this.#callListener(listener, entry);
  }

  #publish(changes: Change[]): void {
    for (const [topic, item] of changes)
      for (const watcher of this.#watchers.get(topic) ?? []) this.#callListener(watcher, item);
  }

  /** The write is already on disk, so a listener that throws must not stop the writes behind it. */
  #callListener<T>(listener: (value: T) => void, value: T): void {
    try {
      listener(value);
    } catch (error) {
      this.#onError(error as Error);
    }
  }
}
