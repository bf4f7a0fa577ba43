import { execFileSync } from "node:child_process";

/** Limits the size of a running child's files. At 0 every write fails, as on a full disk. It needs Linux. */
export function limitFiles({ pid }, bytes) {
  execFileSync("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`]);
}
