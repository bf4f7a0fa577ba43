import { RefusalLog } from "../src/core/audit/refusals.ts";
import { configure } from "../src/platforms.ts";
import { openStore, placeOf } from "./store/opened.ts";

/** The server's logic on a new store, with an empty config and nothing running. */
export async function openCore() {
  const store = await openStore(placeOf());
  return { store, config: await configure({ path: "none", content: {} }), refusals: new RefusalLog() };
}
