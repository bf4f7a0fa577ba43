import { join } from "node:path";
import { onTestFinished } from "vitest";
import { verifyAudit } from "../../src/core/audit/verify.ts";
import { openDatabase, readDatabase } from "../../src/store/open.ts";
import { Store } from "../../src/store/store.ts";
import { scratchFolder } from "../rig.ts";

/** Where a test keeps a store: `config` selects it, and `location` opens it. Without a URL it is SQLite. */
export function placeOf(url?) {
  const stateDir = scratchFolder();
  return { stateDir, config: { store: { url } }, location: url ?? join(stateDir, "store.sqlite") };
}

/** As a server opens it. It is closed when the test ends. */
export async function openStore({ location }, now?) {
  const store = new Store(await openDatabase(location, { serve: true }), now);
  onTestFinished(() => store.close());
  return store;
}

export const verify = (location) => readDatabase(location, ({ snapshot }) => snapshot(verifyAudit));

/** Every row of every table, in an order that both databases agree on. */
export function contents(location) {
  return readDatabase(location, async ({ db }) => {
    const tables = {};
    for (const table of ["format", "head", "approvals", "deliveries", "grants", "audit", "state"]) {
      const rows = await db.selectFrom(table).selectAll().execute();
      tables[table] = rows.map((row) => JSON.stringify(row)).sort();
    }
    return tables;
  });
}
