import { hash } from "node:crypto";
import { hostname } from "node:os";
import { remark } from "../cards/wording.ts";
import {
  ApprovalsFileError,
  approvalsPath,
  parseApprovals,
  readApprovalsText,
  withoutUsage,
} from "../policy/approvals-file.ts";
import { getState, putState } from "../store/state.ts";
import type { Store } from "../store/store.ts";

interface Settings {
  type: "config" | "policy";
  /** Tells these settings from others of their type. */
  key: string;
  place: string;
  sections: [name: string, content: unknown][];
}

/** The detail of a `policy` or `config` row, whoever writes it. */
export function changeDetail(change: string): { change: string } {
  return { change: remark(change, 2000) };
}

/** Records which sections differ from when they were last seen. It keeps their hashes, never their values. */
function auditSections(store: Store, { type, key, place, sections }: Settings): Promise<void> {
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

/** Returns a check to repeat. It finds the edits of this host's approvals file that no command reports. */
export function policyAuditor(store: Store, stateDir: string): () => Promise<void> {
  const path = approvalsPath(stateDir);
  const place = `${hostname()}:${path}`;
  let seen: string | undefined;
  return async () => {
    let text: string | undefined;
    try {
      text = readApprovalsText(path);
      if (text === seen) return;
      const { defaults, agents = {} } = withoutUsage(parseApprovals(text, path));
      const sections = Object.entries(agents).map(([id, scope]): [string, unknown] => [`agents.${id}`, scope]);
      if (defaults) sections.unshift(["defaults", defaults]);
      await auditSections(store, { type: "policy", key: place, place, sections });
    } catch (error) {
      // A damaged file allows nothing. What changed is recorded once it is mended.
      if (!(error instanceof ApprovalsFileError)) throw error;
    }
    // Damaged text too, since parsing a huge file at every check would hold the server up.
    seen = text;
  };
}
