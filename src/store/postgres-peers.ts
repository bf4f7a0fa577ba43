import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import pg from "pg";
import { pause } from "../timing.ts";
import type { Change, Peers } from "./database.ts";
import type { Db } from "./tables.ts";

const BEAT_MS = 1000;
/** A replica gives its locks up after BEAT_MS + this, which is before the database takes them away. */
const QUERY_TIMEOUT_MS = 3000;
const SILENT_SESSION_MS = 6000;
/** NOTIFY takes less than 8,000 bytes. */
const PAYLOAD_BYTES = 7900;
const LOCK_KEY = "hashtextextended(current_schema() || ' ' || $1, 0)";

interface Line {
  client: pg.Client;
  lost: AbortSignal;
}

/** One connection of its own that listens for changes and holds this replica's advisory locks. */
export class PostgresPeers implements Peers {
  readonly #id = randomUUID();
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;
  readonly #held = new Set<string>();
  #line: Line | undefined;
  #listener: (changes?: Change[]) => void = () => {};

  constructor(settings: pg.ClientConfig) {
    this.#running = this.#keepConnected(settings);
  }

  onChanges(listener: (changes?: Change[]) => void): void {
    this.#listener = listener;
  }

  async announce(tx: Db, changes: Change[]): Promise<void> {
    const payload = JSON.stringify({ from: this.#id, changes });
    if (Buffer.byteLength(payload) <= PAYLOAD_BYTES) {
      await sql`select pg_notify('countersign', ${payload})`.execute(tx);
      return;
    }
    // One change that is too large by itself is announced as its whole topic.
    const half = changes.length >> 1;
    const smaller =
      half > 0 ? [changes.slice(0, half), changes.slice(half)] : [changes.map(([topic]): Change => [topic])];
    for (const some of smaller) await this.announce(tx, some);
  }

  async hold(name: string, signal: AbortSignal): Promise<AbortSignal> {
    while (!signal.aborted) {
      const line = this.#line;
      if (line && !this.#held.has(name) && (await this.#tryLock(line, name))) {
        const held = AbortSignal.any([signal, line.lost]);
        const release = (): void => {
          const unlocked = line.lost.aborted || line.client.query(`select pg_advisory_unlock(${LOCK_KEY})`, [name]);
          // If the unlock fails, so does the connection, and the lock goes with it.
          void Promise.allSettled([unlocked]).then(() => this.#held.delete(name));
        };
        this.#held.add(name);
        if (held.aborted) release();
        else held.addEventListener("abort", release);
        return held;
      }
      await pause(line ? BEAT_MS : 50, signal);
    }
    return signal;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#running;
  }

  #tryLock({ client }: Line, name: string): Promise<boolean> {
    return client.query(`select pg_try_advisory_lock(${LOCK_KEY}) as won`, [name]).then(
      ({ rows }) => rows[0].won,
      () => false,
    );
  }

  async #keepConnected(settings: pg.ClientConfig): Promise<void> {
    while (!this.#closing.signal.aborted) {
      const lost = new AbortController();
      const over = AbortSignal.any([lost.signal, this.#closing.signal]);
      const client = new pg.Client({ ...settings, query_timeout: QUERY_TIMEOUT_MS });
      client.on("error", () => lost.abort());
      client.on("notification", ({ payload = "{}" }) => {
        const { from, changes } = JSON.parse(payload);
        if (from !== this.#id) this.#listener(changes);
      });
      try {
        await client.connect();
        await client.query(`set idle_session_timeout = ${SILENT_SESSION_MS}; listen countersign`);
        this.#line = { client, lost: lost.signal };
        this.#listener();
        while (!over.aborted) {
          await client.query("select 1");
          await pause(BEAT_MS, over);
        }
      } catch {
        // The reason reaches the log through the queries that fail along with this one.
      }
      this.#line = undefined;
      lost.abort();
      client.connection.stream.destroy();
      await pause(BEAT_MS / 4, this.#closing.signal);
    }
  }
}
