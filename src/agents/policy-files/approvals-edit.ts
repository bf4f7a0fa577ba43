import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { checkSize } from "../../base/json.ts";
import { patchJson } from "../../base/json-text.ts";
import { stateFolder } from "../../base/paths.ts";
import { replaceFile, rewriteFile } from "../../base/replace-file.ts";
import {
  type Approvals,
  agentKey,
  type Entry,
  parseApprovals,
  scopesOf,
  withoutUsage,
} from "../../policy/approvals-file.ts";
import type { ListName } from "../../policy/knobs.ts";
import { ruleKey } from "../../policy/scope-edit.ts";
import { approvalsPath, readApprovals, readApprovalsText } from "./read.ts";

const LOCK_WAIT_MS = 20_000;
const LOCK_RETRY_MS = 50;
const SQLITE_BUSY = 5;
const OWNER_ONLY = 0o600;

export class ApprovalsConflictError extends Error {
  override readonly name = "ApprovalsConflictError";
}

export class PolicyLockedError extends Error {
  override readonly name = "PolicyLockedError";
}

/**
 * Runs `work` while no other process changes policy. Node has no file lock, so this uses SQLite's, which the kernel
 * releases if the writer dies. The wait blocks the thread, so a server uses `retryWhileLocked`.
 */
export function withPolicyLock<T>(stateDir: string, work: () => T, waitMs = LOCK_WAIT_MS): T {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const lock = new DatabaseSync(join(stateDir, "policy.lock"), { timeout: waitMs });
  try {
    try {
      lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    } catch (cause) {
      const { errcode, message } = cause as Error & { errcode?: number };
      const refusal = `The policy in ${stateDir} cannot be changed now`;
      if (errcode !== SQLITE_BUSY) throw new Error(`${refusal}: ${message}`, { cause });
      throw new PolicyLockedError(`${refusal}: another process is changing it. Try again`, { cause });
    }
    return work();
  } finally {
    lock.close();
  }
}

/** Waits for the lock without blocking the thread. `attempt` must itself wait 0 ms for it. */
export async function retryWhileLocked<T>(attempt: () => T): Promise<T> {
  for (const deadline = performance.now() + LOCK_WAIT_MS; ; ) {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof PolicyLockedError) || performance.now() >= deadline) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, LOCK_RETRY_MS));
  }
}

/**
 * Reads, changes and writes the file under the lock, and returns whether it changed. A damaged file is never written.
 */
export function editApprovals(
  change: (approvals: Approvals) => Approvals,
  stateDir: string = stateFolder(),
  waitMs?: number,
): boolean {
  const path = approvalsPath(stateDir);
  const edit = (): boolean => {
    const text = readApprovalsText(path);
    const current = parseApprovals(text, path);
    // Patching keeps comments and layout, and is slow for a long file. A file in our own layout has none to keep.
    const isOurs = text.trimEnd() === JSON.stringify(current, null, 2);
    const printed = JSON.stringify(change(current), null, 2);
    const checked = parseApprovals(printed, "The new content");
    const patched = isOurs ? printed + text.slice(text.trimEnd().length) : patchJson(text, checked);
    checkSize(Buffer.byteLength(patched));
    if (patched !== text) rewriteFile(path, patched, OWNER_ONLY);
    return patched !== text;
  };
  return withPolicyLock(stateDir, edit, waitMs);
}

/** Replaces the whole file, even a damaged one, with text that has passed the check. */
export function replaceApprovals(text: string, source: string, stateDir: string = stateFolder()): void {
  const clean = `${JSON.stringify(parseApprovals(text, source), null, 2)}\n`;
  checkSize(Buffer.byteLength(clean));
  withPolicyLock(stateDir, () => replaceFile(approvalsPath(stateDir), clean, OWNER_ONLY));
}

export interface ApprovalsSnapshot {
  path: string;
  /** The hash leaves out the usage fields, so that running a command does not conflict with an edit in progress. */
  hash: string;
  file: Approvals;
}

function hashOf(approvals: Approvals): string {
  return process.getBuiltinModule("node:crypto").hash("sha256", JSON.stringify(withoutUsage(approvals)));
}

export function snapshotApprovals(stateDir?: string): ApprovalsSnapshot {
  const file = readApprovals(stateDir);
  return { path: approvalsPath(stateDir), hash: hashOf(file), file };
}

/** Checks `content` and saves it, unless the file has changed since the snapshot that gave `baseHash`. */
export function saveApprovals(
  content: unknown,
  baseHash: string,
  stateDir?: string,
  waitMs?: number,
): ApprovalsSnapshot {
  const replace = (current: Approvals): Approvals => {
    const file = parseApprovals(JSON.stringify(content ?? null, null, 2), "The new content");
    if (hashOf(current) === baseHash) return file;
    throw new ApprovalsConflictError("The approvals file has changed since it was read. Read it again, then edit");
  };
  editApprovals(replace, stateDir, waitMs);
  return snapshotApprovals(stateDir);
}

/** The file with one agent's own list changed. */
export function withList(
  approvals: Approvals,
  agentId: string,
  list: ListName,
  change: (old: Entry[]) => Entry[],
): Approvals {
  const key = agentKey(agentId);
  const own = scopesOf(approvals, agentId).find(([each]) => each === key)?.[1];
  return { ...approvals, agents: { ...approvals.agents, [key]: { ...own, [list]: change(own?.[list] ?? []) } } };
}

export function isSameRule(one: Entry, other: Entry): boolean {
  return ruleKey(one) === ruleKey(other);
}

/** Returns the entries that were new. */
export function addEntries(agentId: string, entries: Entry[], stateDir?: string): Entry[] {
  const added: Entry[] = [];
  const append = (old: Entry[]): Entry[] => {
    for (const entry of entries) {
      const known = [...old, ...added].some((each) => isSameRule(each, entry));
      if (!known) added.push({ id: crypto.randomUUID(), ...entry });
    }
    return [...old, ...added];
  };
  editApprovals((approvals) => withList(approvals, agentId, "allowlist", append), stateDir);
  return added;
}

/** Removes the agent's entries whose pattern or id is one of `names`, and returns them. */
export function removeEntries(
  agentId: string,
  names: string[],
  stateDir?: string,
  list: ListName = "allowlist",
): Entry[] {
  const named = ({ pattern, id }: Entry): boolean => names.some((name) => name === pattern || name === id);
  let removed: Entry[] = [];
  editApprovals((approvals) => {
    const without = withList(approvals, agentId, list, (old) => {
      removed = old.filter(named);
      return old.filter((entry) => !named(entry));
    });
    if (removed.length > 0) return without;
    const holders = Object.entries(approvals.agents ?? {}).filter(([, scope]) => scope[list]?.some(named));
    const hint = holders.map(([key]) => `--agent '${key}'`).join(" or ");
    throw new Error(`The ${list} of agent ${agentId} has no entry ${names[0]}${hint && `. Try ${hint}`}`);
  }, stateDir);
  return removed;
}
