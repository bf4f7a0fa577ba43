import { join } from "node:path";
import type { Database, OpenOptions } from "./database.ts";
import { hasStore } from "./sqlite-files.ts";

export const isPostgresUrl = (location: string): boolean => /^postgres(ql)?:\/\//.test(location);

/** A PostgreSQL URL, or the path of the SQLite file. */
export function storeLocation(url: string | undefined, stateDir: string): string {
  return url ?? join(stateDir, "store.sqlite");
}

/** Creates or upgrades the tables as needed. Only the driver in use is loaded. */
export async function openDatabase(location: string, options: OpenOptions): Promise<Database> {
  if (isPostgresUrl(location)) return (await import("./postgres.ts")).openPostgres(location, options);
  return (await import("./sqlite.ts")).openSqlite(location, options);
}

/** For a command that reads a store, which may be in use. It closes the store afterwards. */
export async function readDatabase<T>(location: string, read: (database: Database) => Promise<T>): Promise<T> {
  if (!isPostgresUrl(location) && !hasStore(location)) {
    throw new Error(`There is no store at ${location}. "countersign serve" creates it`);
  }
  const database = await openDatabase(location, { serve: false });
  try {
    return await read(database);
  } finally {
    await database.close();
  }
}
