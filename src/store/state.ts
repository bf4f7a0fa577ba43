import type { State } from "../channel/index.ts";
import type { Store } from "./store.ts";
import type { Db } from "./tables.ts";

/** Keys and values are stored as JSON strings, since neither database keeps a NUL or a lone surrogate. */
const quoted = (text: string): string => JSON.stringify(text);

export async function putState(db: Db, scope: string, key: string, value: string): Promise<void> {
  await db
    .insertInto("state")
    .values({ scope, key: quoted(key), value: quoted(value) })
    .onConflict((conflict) =>
      conflict.columns(["scope", "key"]).doUpdateSet((set) => ({ value: set.ref("excluded.value") })),
    )
    .execute();
}

export async function getState(db: Db, scope: string, key: string): Promise<string | undefined> {
  const row = await db
    .selectFrom("state")
    .select("value")
    .where("scope", "=", scope)
    .where("key", "=", quoted(key))
    .executeTakeFirst();
  return row && JSON.parse(row.value);
}

export async function deleteState(db: Db, scope: string, key: string): Promise<void> {
  await db.deleteFrom("state").where("scope", "=", scope).where("key", "=", quoted(key)).execute();
}

export async function listState(db: Db, scope: string): Promise<{ key: string; value: string }[]> {
  const rows = await db.selectFrom("state").select(["key", "value"]).where("scope", "=", scope).execute();
  return rows.map(({ key, value }) => ({ key: JSON.parse(key), value: JSON.parse(value) }));
}

/** The keys of one account or source. */
export function stateOf(store: Pick<Store, "db" | "write">, scope: string): State {
  return {
    get: (key) => getState(store.db, scope, key),
    set: (key, value) => store.write(({ db }) => putState(db, scope, key, value)),
    delete: (key) => store.write(({ db }) => deleteState(db, scope, key)),
  };
}
