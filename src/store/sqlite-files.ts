import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DamagedStoreError } from "./database.ts";

/** Follows symbolic links, even to a file that is not there yet. SQLite keeps its log beside the real file. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    if (!lstatSync(path, { throwIfNoEntry: false })) return resolve(path);
    return realPath(resolve(realpathSync(dirname(path)), readlinkSync(path)));
  }
}

const sizeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size;

export const hasWriteAheadLog = (path: string): boolean => Boolean(sizeOf(`${path}-wal`));

/** Whether there is a store here, or what is left of one. */
export const hasStore = (path: string): boolean => existsSync(path) || hasWriteAheadLog(realPath(path));

/**
 * Refuses an empty file, or a missing one whose write-ahead log remains. SQLite would treat either as a new database,
 * and delete the log.
 */
export function refuseLostFile(path: string): void {
  const hasLog = hasWriteAheadLog(path);
  const size = sizeOf(path);
  // To SQLite a file of one byte is empty too.
  if (size === 0 || size === 1) throw new DamagedStoreError(path, "the file is empty");
  if (size === undefined && hasLog) {
    throw new DamagedStoreError(path, "the file is missing, but its write-ahead log is still there");
  }
}

const WATCH_EVERY_MS = 1000;

/**
 * Reports if the file is removed, replaced or emptied, since SQLite would go on writing with no error. Returns a
 * function that stops watching.
 */
export function watchForLoss(path: string, onLoss: (fault: string) => void): () => void {
  const { ino } = statSync(path, { bigint: true });
  const timer = setInterval(() => {
    try {
      const now = statSync(path, { bigint: true });
      if (now.ino !== ino) onLoss("the file was replaced while it was in use");
      else if (now.size === 0n) onLoss("the file is empty");
    } catch (error) {
      // Any other error may be transient, and SQLite reports it if it matters.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") onLoss("the file was removed while it was in use");
    }
  }, WATCH_EVERY_MS).unref();
  return () => clearInterval(timer);
}
