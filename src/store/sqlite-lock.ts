import { DatabaseSync } from "node:sqlite";
import { StoreError } from "./database.ts";
import { isBusy } from "./sqlite-errors.ts";
import { realPath } from "./sqlite-files.ts";

/** Long enough for another command to finish creating the store. */
const WAIT_MS = 500;
const STOP_IT = "Stop it first: only PostgreSQL (store.url) can be shared";

/** A lock that the operating system lifts when the process ends, however it ends. */
export function lockSqlite(location: string): DatabaseSync {
  const path = realPath(location);
  const holder = new DatabaseSync(`${path}.lock`, { timeout: WAIT_MS });
  try {
    holder.exec("pragma journal_mode = memory; begin exclusive");
    return holder;
  } catch (error) {
    holder.close();
    if (!isBusy(error)) throw new StoreError(error);
    throw new Error(`A Countersign server is already using ${path}. ${STOP_IT}`);
  }
}

/**
 * Refuses a store that another process is using through a hard link. Each link has its own lock file and log, so only
 * the database file can show this. Every connection in WAL mode keeps a shared lock on that file. This one takes the
 * exclusive lock for a moment and then keeps its shared one, so if two start together, at most one succeeds.
 */
export function refuseUseThroughHardLink(sqlite: DatabaseSync, path: string): void {
  try {
    sqlite.exec(`
      pragma busy_timeout = ${WAIT_MS}; pragma journal_mode = wal; select 1 from sqlite_schema;
      pragma locking_mode = exclusive; begin immediate; commit;
      pragma locking_mode = normal; begin immediate; commit`);
  } catch (error) {
    if (!isBusy(error)) throw error;
    throw new Error(`${path} has a hard link, and another process is already using the file. ${STOP_IT}`);
  }
}
