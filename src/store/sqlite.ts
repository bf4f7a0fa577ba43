import { existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { Database, OpenOptions } from "./database.ts";
import { migrate, refuseNewer } from "./migrations.ts";
import { findDamage, findDamageInBackground } from "./sqlite-check.ts";
import { BUSY_TIMEOUT_MS, Connection } from "./sqlite-connection.ts";
import { hasWriteAheadLog, realPath, refuseLostFile, watchForLoss } from "./sqlite-files.ts";
import { lockSqlite, refuseUseThroughHardLink } from "./sqlite-lock.ts";

/** A larger store is checked in the background, so that the time to start does not grow with it. */
const CHECKED_INLINE_BYTES = 32 * 2 ** 20;

function formatOf(connection: Connection): number {
  const rows = (query: string): Record<string, unknown>[] =>
    connection.run(() => connection.sqlite.prepare(query).all());
  const tables = rows("select name from sqlite_schema").map(({ name }) => name);
  // The first release leaves a database with no tables if its first start is killed.
  if (tables.length === 0) return 0;
  const format = tables.includes("format") && rows("select * from format")[0]?.version;
  if (typeof format !== "number") throw connection.markDamaged("it is a SQLite file, but not a Countersign store");
  return format;
}

/**
 * Builds the store under a temporary name and renames it, so an empty store file always means lost data. The caller
 * must hold the lock.
 */
async function create(path: string): Promise<void> {
  if (existsSync(path)) return;
  const draft = `${path}.new`;
  for (const file of [draft, `${draft}-journal`]) rmSync(file, { force: true });
  // It holds commands and keys, and SQLite gives its journal the mode of this file.
  writeFileSync(draft, "", { mode: 0o600 });
  const { db, sqlite } = new Connection(draft);
  try {
    await db.transaction().execute((tx) => migrate(tx, 0));
    sqlite.close();
    renameSync(draft, path);
  } finally {
    if (sqlite.isOpen) sqlite.close();
    rmSync(draft, { force: true });
  }
}

export async function openSqlite(location: string, { serve, onError = () => {} }: OpenOptions): Promise<Database> {
  const path = realPath(location);
  using opened = new DisposableStack();
  if (serve) opened.use(lockSqlite(path));
  refuseLostFile(path);
  if (!existsSync(path)) {
    using _lock = serve ? undefined : lockSqlite(path);
    await create(path);
  }

  const { nlink, size } = statSync(path);
  // A log under this name means that any running server uses this name too, so a command may safely work beside it.
  const mustBeAlone = nlink > 1 && (serve || !hasWriteAheadLog(path));
  const connection = new Connection(path);
  const { db, sqlite } = connection;
  opened.use(sqlite);
  const closing = opened.adopt(new AbortController(), (controller) => controller.abort());
  const isLarge = size > CHECKED_INLINE_BYTES;
  const refuseDamage = (fault: string): void => {
    if (fault) throw connection.markDamaged(fault);
  };

  const format = formatOf(connection);
  refuseNewer(format);
  if (mustBeAlone) refuseUseThroughHardLink(sqlite, path);
  if (serve && !isLarge) refuseDamage(connection.run(() => findDamage(sqlite, "quick_check")));
  connection.run(() =>
    sqlite.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}; pragma journal_mode = wal; pragma synchronous = full`),
  );
  await db.transaction().execute((tx) => migrate(tx, format));

  connection.onDamage = onError;
  if (serve) opened.defer(watchForLoss(path, (fault) => connection.markDamaged(fault)));
  if (serve && isLarge) {
    findDamageInBackground(path, "quick_check", closing.signal).then(
      (fault) => fault && connection.markDamaged(fault),
      (error: Error) => closing.signal.aborted || onError(new Error(`The store was not checked: ${error.message}`)),
    );
  }

  const kept = opened.move();
  return {
    db,
    snapshot: (read) => db.transaction().execute(read),
    async checkIntegrity() {
      refuseDamage(
        isLarge
          ? await findDamageInBackground(path, "integrity_check", closing.signal)
          : connection.run(() => findDamage(sqlite, "integrity_check")),
      );
    },
    async close() {
      await db.destroy();
      kept.dispose();
    },
  };
}
