import { hash } from "node:crypto";
import { safeLine } from "../../base/safe-line.ts";
import { getState, putState } from "../../store/state.ts";
import type { Store } from "../../store/store.ts";

interface Settings {
  type: "config" | "policy";
  /** Tells these settings from others of their type. */
  key: string;
  place: string;
  sections: [name: string, content: unknown][];
}

/** The detail of a `policy` or `config` row, whoever writes it. */
export function changeDetail(change: string): { change: string } {
  return { change: safeLine(change, 2000) };
}

/** Records which sections differ from when they were last seen. It keeps their hashes, never their values. */
export function auditSections(store: Store, { type, key, place, sections }: Settings): Promise<void> {
  const hashes = Object.fromEntries(
    sections.map(([name, value]) => [name, hash("sha256", JSON.stringify(value) ?? "")]),
  );
  return store.write(async (tx) => {
    const last: Record<string, string> = JSON.parse((await getState(tx.db, type, key)) ?? "{}");
    const changed = Object.keys({ ...last, ...hashes }).filter((name) => last[name] !== hashes[name]);
    if (changed.length === 0) return;
    await putState(tx.db, type, key, JSON.stringify(hashes));
    tx.audit({ type, place, detail: changeDetail(`changed: ${changed.join(", ")}`) });
  });
}

export function auditConfig(store: Store, content: unknown, cause: "start" | "reload"): Promise<void> {
  return auditSections(store, {
    type: "config",
    key: "sections",
    place: cause,
    sections: Object.entries(content ?? {}),
  });
}
