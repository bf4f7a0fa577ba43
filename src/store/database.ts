import { basename } from "node:path";
import type { Db } from "./tables.ts";

/** The store could not be read or written, so nothing may be acknowledged. */
export class StoreError extends Error {
  override readonly name = "StoreError";

  constructor(cause: unknown) {
    const { message, code } = cause as NodeJS.ErrnoException;
    super(`The store is unavailable: ${message || code}`);
  }
}

/** The store cannot be used until a setting is changed. */
export class StoreSetupError extends StoreError {
  readonly fault: string;
  readonly mend: string;

  constructor(fault: string, mend: string) {
    super(new Error(`${fault}. To fix it, ${mend}`));
    this.fault = fault;
    this.mend = mend;
  }
}

const restoreSteps = (file: string): string =>
  `stop the server, move ${file} and its -wal and -shm files to another folder, and copy a backup to ${file}. ` +
  "With no backup, the next start makes an empty store";

/** A SQLite store that has lost data. Unlike other store errors, this one is permanent. */
export class DamagedStoreError extends StoreError {
  readonly fault: string;
  readonly mend: string;
  /** The message without the folder, for a caller that has no token. */
  readonly publicMessage: string;

  constructor(path: string, fault: string) {
    super(new Error(fault));
    this.fault = fault;
    this.mend = restoreSteps(path);
    const describe = (file: string): string => `The store is damaged: ${fault}. To restore it, ${restoreSteps(file)}`;
    this.message = describe(path);
    this.publicMessage = describe(basename(path));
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
  /**
   * Waits for the lock with this name. The returned signal aborts when the lock is lost, or when `signal` aborts, which
   * releases it.
   */
  hold(name: string, signal: AbortSignal): Promise<AbortSignal>;
}

/** An open database in the current format. */
export interface Database {
  readonly db: Db;
  /** Absent where only one server may use it. */
  readonly peers?: Peers;
  /** Reads the tables as they stood at one moment, while others go on writing. */
  snapshot<T>(read: (db: Db) => Promise<T>): Promise<T>;
  /** SQLite only. Reads the whole file, and rejects with a `DamagedStoreError` if any of it is malformed. */
  checkIntegrity?(): Promise<void>;
  /** PostgreSQL only. Rejects if a pooler shares sessions between clients, which a server cannot work with. */
  checkPooling?(): Promise<void>;
  close(): Promise<void>;
}

export interface OpenOptions {
  /** True for a server, which takes an exclusive lock on SQLite and joins the other replicas on PostgreSQL. */
  serve: boolean;
  /** Called for an error that is found after opening, such as by a background check, which has no caller to reject. */
  onError?(error: Error): void;
}
