import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import type { Database, OpenOptions } from "./database.ts";
import { migrate } from "./migrations.ts";
import { fail } from "./postgres-errors.ts";
import { PostgresPeers } from "./postgres-peers.ts";
import { refuseSharedSessions } from "./postgres-pooling.ts";
import type { Db, Tables } from "./tables.ts";

const TIMEOUT_MS = 5000;
/** The first version with `idle_session_timeout`, which releases the locks of a replica that has stopped responding. */
const OLDEST_VERSION = 14;
/**
 * Error classes for bad data, a constraint or a size limit. They mean that the statement is wrong, not that the store
 * is down.
 */
const REFUSED_VALUE = /^(22|23|54)/;

/** Turns the database's failures into `StoreError`s, and never returns a connection that has failed to the pool. */
function forKysely(pool: pg.Pool): PostgresPool {
  return {
    options: pool.options,
    end: () => pool.end(),
    async connect() {
      const client = await pool.connect().catch(fail);
      let failure: unknown;
      const query = async (text: string, values: unknown[]): Promise<pg.QueryResult> => {
        if (failure) fail(failure);
        return client.query(text, values).catch((error: unknown) => {
          if (error instanceof pg.DatabaseError && REFUSED_VALUE.test(error.code ?? "")) throw error;
          failure = error;
          fail(error);
        });
      };
      return { query, release: () => client.release(failure !== undefined) } as unknown as PostgresPoolClient;
    },
  };
}

async function formatOf(db: Db): Promise<number> {
  const { rows } = await sql<{ name: string | null }>`select to_regclass('format') as name`.execute(db);
  return rows[0]?.name ? (await db.selectFrom("format").select("version").executeTakeFirstOrThrow()).version : 0;
}

/**
 * An unescaped `/` or `#` in the password would put part of it in the host's or the database's name, which errors
 * quote.
 */
function refuseMalformedUrl(url: string): void {
  // PostgreSQL accepts a URL with no host, for a Unix socket, but `URL.parse` does not.
  const parsed = URL.parse(url.replace("@/", "@localhost/"));
  if (parsed && !parsed.hash && !parsed.pathname.includes("@")) return;
  throw new Error("The PostgreSQL URL cannot be read. Check its port, and percent-encode any / # or ? in its password");
}

async function refuseUnsupported(db: Db): Promise<void> {
  const { rows } = await sql<{ version: number; encoding: string }>`
    select current_setting('server_version_num')::int / 10000 as version, getdatabaseencoding() as encoding`.execute(
    db,
  );
  for (const { version, encoding } of rows) {
    if (version < OLDEST_VERSION) throw new Error(`This is PostgreSQL ${version}. Use ${OLDEST_VERSION} or later`);
    if (encoding !== "UTF8") {
      throw new Error(`The database's encoding is ${encoding}. Create one with: createdb -E UTF8 -T template0 NAME`);
    }
  }
}

/**
 * A replica that freezes while it holds the head row would stop all the others, so the database ends its session.
 * This is a statement because PgBouncer refuses the same setting as a startup parameter.
 */
async function limitIdleTransactions(client: pg.ClientBase): Promise<void> {
  await client.query(`set idle_in_transaction_session_timeout = ${TIMEOUT_MS}`);
}

export async function openPostgres(url: string, { serve }: OpenOptions): Promise<Database> {
  refuseMalformedUrl(url);
  const settings: pg.PoolConfig = {
    connectionString: url,
    application_name: "countersign",
    connectionTimeoutMillis: TIMEOUT_MS,
    keepAlive: true,
  };
  const checkPooling = (): Promise<void> => refuseSharedSessions({ ...settings, query_timeout: 2 * TIMEOUT_MS });
  // Check first, so that no setting is applied to a session that a pooler shares with other clients.
  if (serve) await checkPooling();

  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const timeouts = serve && { query_timeout: 2 * TIMEOUT_MS, onConnect: limitIdleTransactions };
  const pool = new pg.Pool({ ...settings, ...timeouts, types });
  // A broken connection also fails the query that uses it, and is handled there.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: forKysely(pool) }) });
  try {
    await refuseUnsupported(db);
    await db.transaction().execute(async (tx) => {
      await sql`select pg_advisory_xact_lock(hashtextextended(current_schema() || ' migration', 0))`.execute(tx);
      await migrate(tx, await formatOf(tx));
    });
  } catch (error) {
    await db.destroy();
    throw error;
  }

  const peers = serve ? new PostgresPeers(settings) : undefined;
  return {
    db,
    peers,
    checkPooling,
    snapshot: (read) => db.transaction().setIsolationLevel("repeatable read").execute(read),
    async close() {
      await peers?.close();
      await db.destroy();
    },
  };
}
