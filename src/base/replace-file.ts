import { isUtf8 } from "node:buffer";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";

/** Replaces a file atomically. A symbolic link is followed. Without `mode`, an existing file keeps its permissions. */
export function replaceFile(path: string, text: string, mode?: number): void {
  const exists = existsSync(path);
  const target = exists ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, text, { mode: mode ?? (exists ? statSync(target).mode & 0o777 : 0o600), flush: true });
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Saves an edited copy of a file's text. It refuses a file that is not UTF-8, since reading it has lost bytes. */
export function rewriteFile(path: string, text: string, mode?: number): void {
  if (existsSync(path) && !isUtf8(readFileSync(path))) throw new Error(`${path} was left as it is; save it as UTF-8`);
  replaceFile(path, text, mode);
}
