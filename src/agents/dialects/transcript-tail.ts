import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { isObject } from "../../base/shape.ts";

/** Enough for the line of a call with the largest input. */
const TAIL_BYTES = 4 * 1024 * 1024;

function readFrom(path: string, offset: number): { start: number; bytes: Buffer } {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    const { size } = fstatSync(file);
    // A file that has shrunk was written anew.
    const start = Math.max(size < offset ? 0 : offset, size - TAIL_BYTES);
    const bytes = Buffer.alloc(size - start);
    return { start, bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start)) };
  } finally {
    closeSync(file);
  }
}

function parsed(line: string): Record<string, unknown>[] {
  try {
    const value: unknown = JSON.parse(line);
    return isObject(value) ? [value] : [];
  } catch {
    return [];
  }
}

/** Follows the end of a transcript. Each call gives the whole lines that name the tool call, and that are new. */
export function followCall(path: string, callId: string): () => Record<string, unknown>[] {
  let offset = 0;
  return () => {
    try {
      const { start, bytes } = readFrom(path, offset);
      const length = bytes.lastIndexOf("\n") + 1;
      offset = start + length;
      const lines = bytes.toString("utf8", 0, length).split("\n");
      return lines.filter((line) => line.includes(callId)).flatMap(parsed);
    } catch {
      // The agent may not have made the file yet, or may keep none.
      return [];
    }
  };
}
