import { type Approvals, type Entry, scopesOf } from "../../policy/approvals-file.ts";
import type { Judgement } from "../../policy/verdict.ts";
import { editApprovals, isSameRule, withList } from "./approvals-edit.ts";

/** Recording an entry's last use writes to disk, and an agent may run many commands a second. */
const RECORD_EVERY_MS = 60_000;
const LOCK_WAIT_MS = 100;
const MAX_COMMAND_SHOWN = 500;

/** Records the last use on each entry that let the command pass. This never delays the command or makes it fail. */
export function recordUsage({ uses, policy }: Pick<Judgement, "uses" | "policy">, command: string): void {
  const now = Date.now();
  const due = uses.filter(({ entry }) => !(Math.abs(now - (entry.lastUsedAt ?? 0)) < RECORD_EVERY_MS));
  if (due.length === 0) return;

  const stamp = (stored: Entry): Entry => {
    const used = due.find(({ entry }) => entry.pattern === stored.pattern && isSameRule(entry, stored));
    if (!used) return stored;
    const lastUsedCommand = command.slice(0, MAX_COMMAND_SHOWN);
    return { ...stored, lastUsedAt: now, lastUsedCommand, lastResolvedPath: used.realPath };
  };
  const stampAll = (approvals: Approvals): Approvals =>
    scopesOf(approvals, policy.agentId)
      .filter(([, scope]) => scope.allowlist)
      .reduce((file, [key]) => withList(file, key, "allowlist", (entries) => entries.map(stamp)), approvals);
  try {
    editApprovals(stampAll, undefined, LOCK_WAIT_MS);
  } catch {
    // If the state folder is read-only or locked, the use is simply not recorded.
  }
}
