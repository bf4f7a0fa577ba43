import type { State } from "../channel/index.ts";
import type { Store } from "./store.ts";
import type { Db } from "./tables.ts";

export async function putState(db: Db, scope: string, key: string, value: string): Promise<void> {
  await db
    .insertInto("state")
    .values({ scope, key, value })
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
    .where("key", "=", key)
    .executeTakeFirst();
  return row?.value;
}

export async function deleteState(db: Db, scope: string, key: string): Promise<void> {
  await db.deleteFrom("state").where("scope", "=", scope).where("key", "=", key).execute();
}

export function listState(db: Db, scope: string): Promise<{ key: string; value: string }[]> {
  return db.selectFrom("state").select(["key", "value"]).where("scope", "=", scope).execute();
}

/** The keys of one account or source. */
export function stateOf(store: Store, scope: string): State {
  return {
    get: (key) => getState(store.db, scope, key),
    set: (key, value) => store.write(({ db }) => putState(db, scope, key, value)),
    delete: (key) => store.write(({ db }) => deleteState(db, scope, key)),
  };
}
