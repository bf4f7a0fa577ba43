import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stateFolder } from "../base/paths.ts";

/** A smaller file is hashed in about a millisecond. */
const LARGE_BYTES = 2 ** 20;

const sha256 = (data: string | Buffer): string => createHash("sha256").update(data).digest("hex");

async function hashStream(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}

function storedHash(entry: string, stamp: string): string | undefined {
  try {
    const stored = JSON.parse(readFileSync(entry, "utf8"));
    return stored.stamp === stamp ? stored.sha256 : undefined;
  } catch {
    return undefined;
  }
}

function storeHash(entry: string, stamp: string, hash: string): void {
  try {
    mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
    writeFileSync(entry, JSON.stringify({ stamp, sha256: hash }), { mode: 0o600 });
  } catch {
    // The next call reads the file again.
  }
}

/**
 * A file's SHA-256. Hashing `node` takes several times as long as starting it, so a large file's hash is stored in the
 * state folder and reused while its inode, size and times are unchanged. The check after a wait passes `reread`, so a
 * wrong stored hash causes one refusal and is then replaced.
 */
export async function hashFile(path: string, reread: boolean): Promise<string> {
  const { dev, ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
  if (size < LARGE_BYTES) return sha256(readFileSync(path));
  const entry = join(stateFolder(), "hash-cache", sha256(path));
  const stamp = [dev, ino, size, mtimeNs, ctimeNs].join(" ");
  const stored = storedHash(entry, stamp);
  if (stored && !reread) return stored;
  const hash = await hashStream(path);
  if (hash !== stored) storeHash(entry, stamp, hash);
  return hash;
}
