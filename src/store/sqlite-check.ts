import { execFile } from "node:child_process";
import { DatabaseSync } from "node:sqlite";
import { promisify } from "node:util";
import { isDamage } from "./sqlite-errors.ts";

/** Both read every page. The slower `integrity_check` also compares each index with its table. */
export type Check = "quick_check" | "integrity_check";

/** Gives the first fault that SQLite finds, or "" if there is none. */
export function findDamage(sqlite: DatabaseSync, check: Check): string {
  try {
    const report = String(sqlite.prepare(`pragma ${check}(1)`).get()?.[check]);
    // The first line only names the database.
    return report === "ok" ? "" : `SQLite's check reports "${report.split("\n").at(-1)}"`;
  } catch (error) {
    if (!isDamage(error)) throw error;
    return (error as Error).message;
  }
}

/**
 * Runs `findDamage` in a child process, with this file as its script. A check blocks its thread, and only a process can
 * be stopped in the middle of one.
 */
export async function findDamageInBackground(path: string, check: Check, signal: AbortSignal): Promise<string> {
  return (await promisify(execFile)(process.execPath, [import.meta.filename, path, check], { signal })).stdout;
}

if (process.argv[1] === import.meta.filename) {
  const [path = "", check] = process.argv.slice(2);
  using sqlite = new DatabaseSync(path, { readOnly: true, timeout: 5000 });
  process.stdout.write(findDamage(sqlite, check as Check));
}
