import { closeSync, existsSync, openSync } from "node:fs";
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement } from "kysely";
import { type Database, type OpenOptions, StoreError } from "./database.ts";
import { migrate, refuseNewer } from "./migrations.ts";
import type { Tables } from "./tables.ts";

const SQLITE_BUSY = 5;
/** Too big, a constraint, a wrong type: the statement is at fault, and the store is well. */
const REFUSED_VALUE = [18, 19, 20];
const CACHED_STATEMENTS = 256;

const codeOf = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

function guarded<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw REFUSED_VALUE.includes(codeOf(error)) ? error : new StoreError(error);
  }
}

/** Kysely expects the shape of better-sqlite3. */
function forKysely(sqlite: DatabaseSync): SqliteDatabase {
  const statements = new Map<string, SqliteStatement>();
  const prepare = (text: string): SqliteStatement => {
    const statement = guarded(() => sqlite.prepare(text));
    return {
      reader: statement.columns().length > 0,
      all: (values) => guarded(() => statement.all(...(values as SQLInputValue[]))),
      run: (values) => guarded(() => statement.run(...(values as SQLInputValue[]))),
      iterate: (values) => statement.iterate(...(values as SQLInputValue[])),
    };
  };
  return {
    get inTransaction() {
      return sqlite.isTransaction;
    },
    close: () => sqlite.close(),
    prepare(text) {
      if (statements.size > CACHED_STATEMENTS) statements.clear();
      const statement = statements.get(text) ?? prepare(text);
      statements.set(text, statement);
      return statement;
    },
  };
}

/** A lock that the operating system lifts when the process ends, however it ends. */
export function lockSqlite(path: string): DatabaseSync {
  const holder = new DatabaseSync(`${path}.lock`);
  try {
    holder.exec("pragma journal_mode = memory; begin exclusive");
    return holder;
  } catch (error) {
    holder.close();
    if (codeOf(error) !== SQLITE_BUSY) throw new StoreError(error);
    throw new Error(
      `A Countersign server is already using ${path}. Stop it first: only PostgreSQL (store.url) can be shared`,
    );
  }
}

function formatOf(sqlite: DatabaseSync): number {
  const exists = sqlite.prepare("select 1 from sqlite_schema where name = 'format'").get();
  return exists ? Number(sqlite.prepare("select version from format").get()?.version) : 0;
}

export async function openSqlite(path: string, { serve }: OpenOptions): Promise<Database> {
  const holder = serve ? lockSqlite(path) : undefined;
  let sqlite: DatabaseSync | undefined;
  try {
    // It holds commands and keys, and SQLite gives its journal the mode of this file.
    if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
    const opened = guarded(() => new DatabaseSync(path, { timeout: 5000 }));
    sqlite = opened;
    const format = guarded(() => formatOf(opened));
    refuseNewer(format);
    opened.exec("pragma journal_mode = wal; pragma synchronous = full");

    const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: forKysely(opened) }) });
    await db.transaction().execute((tx) => migrate(tx, format));
    return {
      db,
      snapshot: (read) => db.transaction().execute(read),
      async close() {
        await db.destroy();
        holder?.close();
      },
    };
  } catch (error) {
    sqlite?.close();
    holder?.close();
    throw error;
  }
}
