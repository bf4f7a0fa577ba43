import { randomUUID } from "node:crypto";
import { Deserializer, Serializer } from "node:v8";
import * as idb from "fake-indexeddb";
import type { State } from "../../../src/channel/index.ts";

// The crypto library persists only to IndexedDB, which it looks for among the globals.
const { indexedDB, IDBCursor, IDBCursorWithValue, IDBDatabase, IDBKeyRange, IDBOpenDBRequest, IDBRequest } = idb;
const globals = { indexedDB, IDBCursor, IDBCursorWithValue, IDBDatabase, IDBKeyRange, IDBOpenDBRequest, IDBRequest };
Object.assign(globalThis, globals, { IDBVersionChangeEvent: idb.IDBVersionChangeEvent });

interface Table {
  name: string;
  keyPath: string | string[] | null;
  indexes: { name: string; keyPath: string | string[]; unique: boolean; multiEntry: boolean }[];
  keys: unknown[];
  values: unknown[];
}

/** The schema is kept with the rows, so that a newer library migrates them as it would in a browser. */
interface Snapshot {
  version: number;
  tables: Table[];
}

/** One device's keys: an IndexedDB in memory, copied whole into one value of the account's state, so never torn. */
export class KeyStore {
  /** The name to give the crypto library. It is new each time, so that accounts in one process cannot mix. */
  readonly name = randomUUID();
  readonly #database = `${this.name}::matrix-sdk-crypto`;
  readonly #state: State;
  readonly #key: string;
  #saved?: string;

  constructor(state: State, key: string) {
    this.#state = state;
    this.#key = key;
  }

  async load(): Promise<void> {
    this.#saved = await this.#state.get(this.#key);
    if (this.#saved === undefined) return;
    const { version, tables } = decode(this.#saved);
    const opening = indexedDB.open(this.#database, version);
    opening.onupgradeneeded = (): void => {
      for (const { name, keyPath, indexes, keys, values } of tables) {
        const table = opening.result.createObjectStore(name, { keyPath });
        for (const index of indexes) table.createIndex(index.name, index.keyPath, index);
        for (const [row, value] of values.entries()) table.put(value, keyPath === null ? keys[row] : undefined);
      }
    };
    (await settled<Database>(opening)).close();
  }

  async save(): Promise<void> {
    const database = await settled<Database>(indexedDB.open(this.#database));
    const names = [...database.objectStoreNames];
    const transaction = database.transaction(names);
    const tables = await Promise.all(names.map((name) => dump(transaction.objectStore(name))));
    database.close();

    const text = encode({ version: database.version, tables });
    if (text !== this.#saved) await this.#state.set(this.#key, text);
    this.#saved = text;
  }

  /** Frees the copy in memory, once the library has let go of it. */
  discard(): void {
    indexedDB.deleteDatabase(this.#database);
  }
}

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
}

/** As much of IndexedDB as is used here; its own types come only with the browser's. */
interface Database {
  version: number;
  objectStoreNames: Iterable<string>;
  transaction(names: string[]): { objectStore(name: string): ObjectStore };
  close(): void;
}

async function dump(table: ObjectStore): Promise<Table> {
  const indexes = [...table.indexNames].map((name) => {
    const { keyPath, unique, multiEntry } = table.index(name);
    return { name, keyPath, unique, multiEntry };
  });
  const [keys, values] = await Promise.all([settled(table.getAllKeys()), settled(table.getAll())]);
  return { name: table.name, keyPath: table.keyPath, indexes, keys, values };
}

function settled<T>(request: Request<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = (): void => resolve(request.result);
    request.onerror = (): void => reject(request.error);
  });
}

// Not `v8.deserialize`, whose byte arrays are views of the whole input: IndexedDB would copy all of it for each row.
function decode(text: string): Snapshot {
  const reader = new Deserializer(Buffer.from(text, "base64"));
  reader.readHeader();
  return reader.readValue();
}

function encode(snapshot: Snapshot): string {
  const writer = new Serializer();
  writer.writeHeader();
  writer.writeValue(snapshot);
  return writer.releaseBuffer().toString("base64");
}
