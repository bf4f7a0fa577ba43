import { hash } from "node:crypto";
import { getState, putState } from "../store/state.ts";
import type { Store } from "../store/store.ts";

/** Records which sections of the config differ from the last one in force. It keeps their hashes, never their values. */
export function auditConfig(store: Store, content: unknown, cause: "start" | "reload"): Promise<void> {
  const hashes = Object.fromEntries(
    Object.entries(content ?? {}).map(([section, value]) => [section, hash("sha256", JSON.stringify(value) ?? "")]),
  );
  return store.write(async (tx) => {
    const last: Record<string, string> = JSON.parse((await getState(tx.db, "config", "sections")) ?? "{}");
    const changed = Object.keys({ ...last, ...hashes }).filter((section) => last[section] !== hashes[section]);
    if (changed.length === 0) return;
    await putState(tx.db, "config", "sections", JSON.stringify(hashes));
    tx.audit({ type: "config", place: cause, detail: { change: `changed: ${changed.join(", ")}` } });
  });
}
