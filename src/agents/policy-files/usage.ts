import { type Approvals, type Entry, scopesOf } from "../../policy/approvals-file.ts";
import type { Judgement } from "../../policy/verdict.ts";
import { editApprovals, isSameRule, withAllowlist } from "./approvals-edit.ts";

/** An agent may run many commands a second, and each stamp is a write to disk. */
const STAMP_EVERY_MS = 60_000;
const LOCK_WAIT_MS = 100;
const MAX_COMMAND_SHOWN = 500;

/** Notes on each entry that let a command pass when it last did. This never holds a command up, nor fails it. */
export function stampUsage({ segments, policy }: Judgement, command: string): void {
  const now = Date.now();
  const due = segments.filter(({ entry }) => entry && !(Math.abs(now - (entry.lastUsedAt ?? 0)) < STAMP_EVERY_MS));
  if (due.length === 0) return;

  const stamp = (stored: Entry): Entry => {
    const used = due.find(({ entry }) => entry && isSameRule(entry, stored));
    if (!used) return stored;
    const lastUsedCommand = command.slice(0, MAX_COMMAND_SHOWN);
    return { ...stored, lastUsedAt: now, lastUsedCommand, lastResolvedPath: used.executable?.realPath };
  };
  const stampAll = (approvals: Approvals): Approvals =>
    scopesOf(approvals, policy.agentId)
      .filter(([, scope]) => scope.allowlist)
      .reduce((file, [key]) => withAllowlist(file, key, (entries) => entries.map(stamp)), approvals);
  try {
    editApprovals(stampAll, undefined, LOCK_WAIT_MS);
  } catch {
    // A read-only or busy state folder only costs the stamp.
  }
}
