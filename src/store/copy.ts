import { sql } from "kysely";
import type { Database } from "./database.ts";
import type { Db } from "./tables.ts";

/** Each table that holds data, and the columns that order it. */
const KEYS = {
  approvals: ["seq"],
  deliveries: ["id"],
  grants: ["id"],
  audit: ["seq"],
  state: ["scope", "key"],
} as const;
type Table = keyof typeof KEYS;
const PAGE_SIZE = 200;

async function copyTable(from: Db, to: Db, table: Table): Promise<number> {
  const key = sql.join(KEYS[table].map((column) => sql.ref(column)));
  let copied = 0;
  for (let after = sql`true`; ; ) {
    const { rows } = await sql<Record<string, unknown>>`
      select * from ${sql.table(table)} where ${after} order by ${key} limit ${PAGE_SIZE}`.execute(from);
    const last = rows.at(-1);
    if (!last) return copied;
    await to
      .insertInto(table)
      .values(rows as never)
      .execute();
    copied += rows.length;
    after = sql`(${key}) > (${sql.join(KEYS[table].map((column) => last[column]))})`;
  }
}

/**
 * Copies a snapshot of a store into an empty one, in one transaction. Returns the number of rows copied from each
 * table.
 */
export function copyStore(source: Database, destination: Database): Promise<Record<Table, number>> {
  return source.snapshot((from) =>
    destination.db.transaction().execute(async (to) => {
      const head = await from.selectFrom("head").selectAll().executeTakeFirstOrThrow();
      const { numUpdatedRows } = await to.updateTable("head").set(head).where("audit_seq", "=", 0).executeTakeFirst();
      if (numUpdatedRows === 0n) throw new Error("The destination already holds records. Copy into an empty database");
      // `doctor` may have left a new device key in the destination. Drop it: the key being copied is the paired one.
      await to.deleteFrom("state").execute();

      const counts = { approvals: 0, deliveries: 0, grants: 0, audit: 0, state: 0 };
      for (const table of Object.keys(KEYS) as Table[]) counts[table] = await copyTable(from, to, table);
      return counts;
    }),
  );
}
