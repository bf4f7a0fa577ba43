import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function stateFolder(): string {
  return resolve(process.env.COUNTERSIGN_STATE_DIR || join(homedir(), ".countersign"));
}

export function expandHome(path: string): string {
  return path.startsWith("~/") ? homedir() + path.slice(1) : path;
}
