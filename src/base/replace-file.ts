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

/** Readers see the old text or the new, never a part. A link is followed, and without `mode` the file keeps its own. */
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

/** For text made from the file's own. Bytes that were not UTF-8 did not survive the reading, so that is refused. */
export function rewriteFile(path: string, text: string, mode?: number): void {
  if (existsSync(path) && !isUtf8(readFileSync(path))) throw new Error(`${path} was left as it is; save it as UTF-8`);
  replaceFile(path, text, mode);
}
