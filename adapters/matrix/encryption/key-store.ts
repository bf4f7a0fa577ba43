import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { Deserializer, Serializer } from "node:v8";
import type { State } from "../../../src/channel/index.ts";
import { MemoryDatabase, type Row, type Schema, type Table } from "./memory-database.ts";
import { type DatedRow, newest, staleRows } from "./stale-keys.ts";

const CHANGES_PER_SNAPSHOT = 200;

interface Snapshot {
  /** Names this snapshot in the changes that follow it. */
  id: string;
  schema: Schema;
  rows: DatedRow[];
}

interface Change {
  snapshotId: string;
  put: DatedRow[];
  /** Row ids. */
  removed: string[];
}

/** What release 0.1 stored. No changes follow it. */
interface FirstFormat {
  version: number;
  tables: (Table & { keys: unknown[]; values: unknown[] })[];
}

const rowId = ({ table, key }: Row): string => JSON.stringify([table, key]);

/**
 * Keeps one device's keys in the account's state: a snapshot under `key`, and the changes since then under `key/0`,
 * `key/1` and so on. Each save writes one value, so a crash cannot leave half a save. The changes after a new
 * snapshot overwrite those of the old one.
 */
export class KeyStore {
  readonly #database = new MemoryDatabase();
  /** The name to give the crypto library. */
  readonly name = this.#database.name;
  readonly #state: State;
  readonly #key: string;
  /** The rows as they are stored, by id. */
  #rows = new Map<string, DatedRow>();
  /** The stored snapshot. Undefined if the next save must write one. */
  #snapshot?: Omit<Snapshot, "rows">;
  #changes = 0;

  constructor(state: State, key: string) {
    this.#state = state;
    this.#key = key;
  }

  /** False if nothing is stored. */
  async load(): Promise<boolean> {
    const stored = await this.#read<Snapshot | FirstFormat>(this.#key);
    if (!stored) return false;
    const { id, schema, rows } = "id" in stored ? stored : fromFirstFormat(stored);
    this.#rows = new Map(rows.map((row) => [rowId(row), row]));
    if ("id" in stored) this.#snapshot = { id, schema };
    for (; ; this.#changes++) {
      const change = await this.#read<Change>(`${this.#key}/${this.#changes}`);
      if (change?.snapshotId !== id) break;
      for (const removed of change.removed) this.#rows.delete(removed);
      for (const row of change.put) this.#rows.set(rowId(row), row);
    }
    await this.#database.create(schema, this.#rows.values());
    return true;
  }

  async save(): Promise<void> {
    const { schema, rows: current } = await this.#database.read();
    // Pruning relies on the order of rows, even if the clock is set back.
    const now = Math.max(Date.now(), newest(this.#rows.values()) + 1);
    const rows = new Map<string, DatedRow>();
    const put: DatedRow[] = [];
    for (const row of current) {
      const id = rowId(row);
      const stored = this.#rows.get(id);
      const dated = stored && isDeepStrictEqual(stored.value, row.value) ? stored : { addedAt: now, ...stored, ...row };
      rows.set(id, dated);
      if (dated !== stored) put.push(dated);
    }
    const removed = [...this.#rows.keys()].filter((id) => !rows.has(id));

    const snapshot = this.#snapshot;
    if (!snapshot || this.#changes >= CHANGES_PER_SNAPSHOT || !isDeepStrictEqual(snapshot.schema, schema)) {
      const id = randomUUID();
      await this.#write(this.#key, { id, schema, rows: [...rows.values()] });
      this.#snapshot = { id, schema };
      this.#changes = 0;
    } else if (put.length > 0 || removed.length > 0) {
      await this.#write(`${this.#key}/${this.#changes}`, { snapshotId: snapshot.id, put, removed });
      this.#changes++;
    }
    this.#rows = rows;
  }

  /** Drops the keys that no new message can need. The next save removes them from the store too. */
  prune(): Promise<void> {
    return this.#database.delete(staleRows(this.#rows.values(), Date.now()));
  }

  /** Frees the copy in memory, once the library has closed it. */
  discard(): void {
    this.#database.discard();
  }

  async #read<T>(key: string): Promise<T | undefined> {
    const text = await this.#state.get(key);
    if (text === undefined) return undefined;
    // Not `v8.deserialize`, whose byte arrays are views of the whole input: IndexedDB would copy all of it for each row.
    const reader = new Deserializer(Buffer.from(text, "base64"));
    reader.readHeader();
    return reader.readValue();
  }

  async #write(key: string, value: Snapshot | Change): Promise<void> {
    const writer = new Serializer();
    writer.writeHeader();
    writer.writeValue(value);
    try {
      await this.#state.set(key, writer.releaseBuffer().toString("base64"));
    } catch (error) {
      // The write may have succeeded despite the error, so the next save must be a full snapshot.
      this.#snapshot = undefined;
      throw error;
    }
  }
}

function fromFirstFormat({ version, tables }: FirstFormat): Snapshot {
  const addedAt = Date.now();
  return {
    id: randomUUID(),
    schema: { version, tables: tables.map(({ name, keyPath, indexes }) => ({ name, keyPath, indexes })) },
    rows: tables.flatMap(({ name, keys, values }) =>
      keys.map((key, index) => ({ table: name, key, value: values[index], addedAt })),
    ),
  };
}
