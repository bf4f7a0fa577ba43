import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";

/** Undefined if the file is too large, or is not a regular one. A FIFO would block, and a device may never end. */
export function readRegularFile(path: string, maxBytes: number): Buffer | undefined {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    const stats = fstatSync(file);
    return stats.isFile() && stats.size <= maxBytes ? readFileSync(file) : undefined;
  } finally {
    closeSync(file);
  }
}
