import { sql } from "kysely";
import pg from "pg";
import { z } from "zod";
import { pause } from "../base/timing.ts";
import type { Change, Peers } from "./database.ts";
import type { Db } from "./tables.ts";

const HEARTBEAT_MS = 1000;
/**
 * A replica that loses the database drops its locks within HEARTBEAT_MS plus this, before the database releases them.
 */
const QUERY_TIMEOUT_MS = 3000;
const SILENT_SESSION_MS = 6000;
/** NOTIFY takes less than 8,000 bytes. */
const PAYLOAD_BYTES = 7900;
const LOCK_KEY = "hashtextextended(current_schema() || ' ' || $1, 0)";

const announcement = z.array(z.tuple([z.string(), z.string().optional()]));

/**
 * Any database user can send a notification. An unreadable payload gives undefined, meaning that anything may have
 * changed.
 */
function changesIn(payload = ""): Change[] | undefined {
  try {
    return announcement.parse(JSON.parse(payload));
  } catch {
    return undefined;
  }
}

/** One PostgreSQL session. After a failure its locks are unknown, so it is closed, which releases them all. */
class Session {
  readonly #client: pg.Client;
  readonly #lost = new AbortController();
  readonly lost = this.#lost.signal;
  #last: Promise<unknown>;

  constructor(settings: pg.ClientConfig, onNotice: (payload?: string) => void) {
    this.#client = new pg.Client({ ...settings, query_timeout: QUERY_TIMEOUT_MS });
    this.#client.on("error", this.end).on("notification", ({ payload }) => onNotice(payload));
    this.#last = this.#client.connect().catch(this.end);
  }

  /**
   * Returns the first row, or undefined if there is none or the session is lost. Queries are queued, since the driver
   * takes one at a time.
   */
  query(text: string, ...values: string[]): Promise<Record<string, unknown> | undefined> {
    const result = this.#last
      .then(async () => (this.lost.aborted ? undefined : (await this.#client.query(text, values)).rows[0]))
      // The error is not logged here. The pool's queries fail for the same reason, and those are logged.
      .catch(this.end);
    this.#last = result;
    return result;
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
  #session: Session | undefined;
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
      const session = this.#session;
      if (session && (await session.query(`select pg_try_advisory_lock(${LOCK_KEY}) as locked`, name))?.locked) {
        const held = AbortSignal.any([signal, session.lost]);
        const release = (): void => void session.query(`select pg_advisory_unlock(${LOCK_KEY})`, name);
        if (held.aborted) release();
        else held.addEventListener("abort", release);
        return held;
      }
      await pause(session ? HEARTBEAT_MS : 50, signal);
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
      const session = new Session(settings, (payload) => this.#listener(changesIn(payload)));
      closing.addEventListener("abort", session.end);
      await session.query(`set idle_session_timeout = ${SILENT_SESSION_MS}`);
      await session.query("listen countersign");
      if (!session.lost.aborted) {
        this.#session = session;
        this.#listener();
      }
      while (!session.lost.aborted) {
        await session.query("select 1");
        await pause(HEARTBEAT_MS, session.lost);
      }
      this.#session = undefined;
      closing.removeEventListener("abort", session.end);
      await pause(HEARTBEAT_MS / 4, closing);
    }
  }
}
