import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement } from "kysely";
import { DamagedStoreError, StoreError } from "./database.ts";
import { isDamage, isRefusedValue } from "./sqlite-errors.ts";
import type { Db, Tables } from "./tables.ts";

const CACHED_STATEMENTS = 256;
export const BUSY_TIMEOUT_MS = 5000;

/**
 * One SQLite connection. Once damage is found it refuses every statement, since reads may be wrong and writes could
 * make it worse.
 */
export class Connection {
  readonly sqlite: DatabaseSync;
  readonly db: Db;
  readonly #path: string;
  #damage: DamagedStoreError | undefined;
  onDamage: (error: DamagedStoreError) => void = () => {};

  constructor(path: string) {
    this.#path = path;
    this.sqlite = this.run(() => new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS }));
    this.db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: this.#forKysely() }) });
  }

  markDamaged(fault: string): DamagedStoreError {
    if (!this.#damage) {
      this.#damage = new DamagedStoreError(this.#path, fault);
      this.onDamage(this.#damage);
    }
    return this.#damage;
  }

  run<T>(call: () => T): T {
    if (this.#damage) throw this.#damage;
    return this.#translate(call);
  }

  /** Turns SQLite's failures into `StoreError`s. */
  #translate<T>(call: () => T): T {
    try {
      return call();
    } catch (error) {
      if (isDamage(error)) throw this.markDamaged((error as Error).message);
      throw isRefusedValue(error) ? error : new StoreError(error);
    }
  }

  /** Kysely expects the shape of better-sqlite3. */
  #forKysely(): SqliteDatabase {
    const { sqlite } = this;
    const statements = new Map<string, SqliteStatement>();
    const prepare = (text: string): SqliteStatement => {
      // A transaction that meets damage must still end, or it would keep its lock.
      const run = <T>(call: () => T): T => (text === "rollback" ? this.#translate(call) : this.run(call));
      const statement = run(() => sqlite.prepare(text));
      return {
        reader: statement.columns().length > 0,
        all: (values) => run(() => statement.all(...(values as SQLInputValue[]))),
        run: (values) => run(() => statement.run(...(values as SQLInputValue[]))),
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
}
