import type { Db } from "./tables.ts";

/** The store could not be read or written, so nothing may be acknowledged. */
export class StoreError extends Error {
  override readonly name = "StoreError";

  constructor(cause: unknown) {
    const { message, code } = cause as NodeJS.ErrnoException;
    super(`The store is unavailable: ${message || code}`);
  }
}

/** A topic that changed, and which item in it. */
export type Change = [topic: string, item?: string];

/** How the replicas that share a database keep in step. */
export interface Peers {
  /** Tells every replica, this one too, if and when this transaction commits. */
  announce(tx: Db, changes: Change[]): Promise<void>;
  /** With no argument, changes may have been missed. */
  onChanges(listener: (changes?: Change[]) => void): void;
  /** Waits until no other replica holds the name. The result aborts when it no longer does, or with `signal`. */
  hold(name: string, signal: AbortSignal): Promise<AbortSignal>;
}

/** An open database in the current format. */
export interface Database {
  readonly db: Db;
  /** Absent where only one server may use it. */
  readonly peers?: Peers;
  /** Reads the tables as they stood at one moment, while others go on writing. */
  snapshot<T>(read: (db: Db) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export interface OpenOptions {
  /** As a server, which needs SQLite to itself and joins the other replicas on PostgreSQL. */
  serve: boolean;
}
