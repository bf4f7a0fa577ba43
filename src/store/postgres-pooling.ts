import pg from "pg";
import { StoreSetupError } from "./database.ts";
import { fail, USE_SESSION_MODE } from "./postgres-errors.ts";

/** On a busy pooler one round could look right by chance. */
const ROUNDS = 3;

async function sessionOf(client: pg.Client): Promise<number> {
  return (await client.query("select pg_backend_pid() as pid")).rows[0].pid;
}

/**
 * Whether each client keeps a database session of its own. A pooler does not report its mode, so this compares the
 * sessions that two clients get. A pooler that reuses the latest idle session gives both the same one, and a pooler
 * that rotates sessions changes a client's between two queries.
 */
async function keepsSessions(settings: pg.ClientConfig): Promise<boolean> {
  const [first, second] = [new pg.Client(settings), new pg.Client(settings)];
  try {
    // A broken connection also fails the query that uses it.
    for (const client of [first, second]) await client.on("error", () => {}).connect();
    const own = await sessionOf(first);
    for (let round = 0; round < ROUNDS; round += 1) {
      if ((await sessionOf(first)) !== own || (await sessionOf(second)) === own) return false;
    }
    return true;
  } finally {
    for (const client of [first, second]) void client.end();
  }
}

export async function refuseSharedSessions(settings: pg.ClientConfig): Promise<void> {
  if (await keepsSessions(settings).catch(fail)) return;
  throw new StoreSetupError(
    "the connection pooler is in transaction or statement mode, where a server cannot keep its locks or LISTEN",
    USE_SESSION_MODE,
  );
}
