import { sql } from "kysely";
import pg from "pg";
import { z } from "zod";
import { pause } from "../base/timing.ts";
import type { Change, Peers } from "./database.ts";
import type { Db } from "./tables.ts";

const BEAT_MS = 1000;
/** A replica gives its locks up after BEAT_MS + this, which is before the database takes them away. */
const QUERY_TIMEOUT_MS = 3000;
const SILENT_SESSION_MS = 6000;
/** NOTIFY takes less than 8,000 bytes. */
const PAYLOAD_BYTES = 7900;
const LOCK_KEY = "hashtextextended(current_schema() || ' ' || $1, 0)";

const announcement = z.array(z.tuple([z.string(), z.string().optional()]));

/** Anyone in the database may notify. What cannot be read is taken to say that anything may have changed. */
function changesIn(payload = ""): Change[] | undefined {
  try {
    return announcement.parse(JSON.parse(payload));
  } catch {
    return undefined;
  }
}

/** One session. After any failure nobody knows which locks it has, so it ends, and they all go with it. */
class Line {
  readonly #client: pg.Client;
  readonly #lost = new AbortController();
  readonly lost = this.#lost.signal;
  #last: Promise<unknown>;

  constructor(settings: pg.ClientConfig, onNotice: (payload?: string) => void) {
    this.#client = new pg.Client({ ...settings, query_timeout: QUERY_TIMEOUT_MS });
    this.#client.on("error", this.end).on("notification", ({ payload }) => onNotice(payload));
    this.#last = this.#client.connect().catch(this.end);
  }

  /** Gives the first row, if there is one and the line is up. The driver takes one query at a time. */
  ask(text: string, ...values: string[]): Promise<Record<string, unknown> | undefined> {
    const asked = this.#last
      .then(async () => (this.lost.aborted ? undefined : (await this.#client.query(text, values)).rows[0]))
      // The reason reaches the log through the queries that fail along with this one.
      .catch(this.end);
    this.#last = asked;
    return asked;
  }

  readonly end = (): void => {
    this.#lost.abort();
    this.#client.connection.stream.destroy();
  };
}

/** Keeps a connection of its own, which listens for changes and holds this replica's advisory locks. */
export class PostgresPeers implements Peers {
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;
  #line: Line | undefined;
  #listener: (changes?: Change[]) => void = () => {};

  constructor(settings: pg.ClientConfig) {
    this.#running = this.#keepConnected(settings);
  }

  onChanges(listener: (changes?: Change[]) => void): void {
    this.#listener = listener;
  }

  async announce(tx: Db, changes: Change[]): Promise<void> {
    const payload = JSON.stringify(changes);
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
      if (line && (await line.ask(`select pg_try_advisory_lock(${LOCK_KEY}) as won`, name))?.won) {
        const held = AbortSignal.any([signal, line.lost]);
        const release = (): void => void line.ask(`select pg_advisory_unlock(${LOCK_KEY})`, name);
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

  async #keepConnected(settings: pg.ClientConfig): Promise<void> {
    const closing = this.#closing.signal;
    while (!closing.aborted) {
      const line = new Line(settings, (payload) => this.#listener(changesIn(payload)));
      closing.addEventListener("abort", line.end);
      await line.ask(`set idle_session_timeout = ${SILENT_SESSION_MS}`);
      await line.ask("listen countersign");
      if (!line.lost.aborted) {
        this.#line = line;
        this.#listener();
      }
      while (!line.lost.aborted) {
        await line.ask("select 1");
        await pause(BEAT_MS, line.lost);
      }
      this.#line = undefined;
      closing.removeEventListener("abort", line.end);
      await pause(BEAT_MS / 4, closing);
    }
  }
}
