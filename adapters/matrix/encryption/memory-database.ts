import { randomUUID } from "node:crypto";
import * as idb from "fake-indexeddb";

// The crypto library persists only to IndexedDB, which it looks for among the globals.
const { indexedDB, IDBCursor, IDBCursorWithValue, IDBDatabase, IDBKeyRange, IDBOpenDBRequest, IDBRequest } = idb;
const globals = { indexedDB, IDBCursor, IDBCursorWithValue, IDBDatabase, IDBKeyRange, IDBOpenDBRequest, IDBRequest };
Object.assign(globalThis, globals, { IDBVersionChangeEvent: idb.IDBVersionChangeEvent });

export interface Table {
  name: string;
  keyPath: string | string[] | null;
  indexes: { name: string; keyPath: string | string[]; unique: boolean; multiEntry: boolean }[];
}

/** The schema is stored with the rows, so that a newer library migrates them as it would in a browser. */
export interface Schema {
  version: number;
  tables: Table[];
}

export interface Row {
  table: string;
  key: unknown;
  value: unknown;
}

/** The crypto library's IndexedDB, which lives in memory. */
export class MemoryDatabase {
  /** The name to give the crypto library. It is new each time, so that accounts in one process cannot mix. */
  readonly name = randomUUID();
  readonly #fullName = `${this.name}::matrix-sdk-crypto`;

  async create({ version, tables }: Schema, rows: Iterable<Row>): Promise<void> {
    const rowsOf = Map.groupBy(rows, (row) => row.table);
    const opening = indexedDB.open(this.#fullName, version);
    opening.onupgradeneeded = (): void => {
      for (const { name, keyPath, indexes } of tables) {
        const store = opening.result.createObjectStore(name, { keyPath });
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        for (const { key, value } of rowsOf.get(name) ?? []) store.put(value, keyPath === null ? key : undefined);
      }
    };
    (await settled<Database>(opening)).close();
  }

  read(): Promise<{ schema: Schema; rows: Row[] }> {
    return this.#transact("readonly", async (stores, version) => ({
      schema: { version, tables: [...stores.values()].map(describe) },
      rows: (await Promise.all([...stores.values()].map(readRows))).flat(),
    }));
  }

  async delete(rows: readonly Row[]): Promise<void> {
    await this.#transact("readwrite", (stores) =>
      Promise.all(rows.map(({ table, key }) => settled((stores.get(table) as ObjectStore).delete(key)))),
    );
  }

  /** Frees the memory, once the library has closed the database. */
  discard(): void {
    indexedDB.deleteDatabase(this.#fullName);
  }

  async #transact<T>(mode: Mode, job: (stores: Map<string, ObjectStore>, version: number) => Promise<T>): Promise<T> {
    const database = await settled<Database>(indexedDB.open(this.#fullName));
    const names = [...database.objectStoreNames];
    const transaction = database.transaction(names, mode);
    const stores = new Map(names.map((name) => [name, transaction.objectStore(name)]));
    return job(stores, database.version).finally(() => database.close());
  }
}

type Mode = "readonly" | "readwrite";

interface Request<T> {
  result: T;
  error: unknown;
  onsuccess: unknown;
  onerror: unknown;
}

interface ObjectStore extends Pick<Table, "name" | "keyPath"> {
  indexNames: Iterable<string>;
  index(name: string): Table["indexes"][number];
  getAllKeys(): Request<unknown[]>;
  getAll(): Request<unknown[]>;
  delete(key: unknown): Request<undefined>;
}

/** As much of IndexedDB as is used here; its own types come only with the browser's. */
interface Database {
  version: number;
  objectStoreNames: Iterable<string>;
  transaction(names: string[], mode: Mode): { objectStore(name: string): ObjectStore };
  close(): void;
}

function describe(store: ObjectStore): Table {
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, keyPath, unique, multiEntry };
  });
  return { name: store.name, keyPath: store.keyPath, indexes };
}

async function readRows(store: ObjectStore): Promise<Row[]> {
  const [keys, values] = await Promise.all([settled(store.getAllKeys()), settled(store.getAll())]);
  return keys.map((key, index) => ({ table: store.name, key, value: values[index] }));
}

function settled<T>(request: Request<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = (): void => resolve(request.result);
    request.onerror = (): void => reject(request.error);
  });
}
