import { hash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { hashFile } from "../../src/agents/file-hash.ts";

function largeProgram() {
  const folder = mkdtempSync(join(tmpdir(), "countersign-hash-"));
  vi.stubEnv("COUNTERSIGN_STATE_DIR", join(folder, "state"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  const path = join(folder, "program");
  function write(letter) {
    const bytes = Buffer.alloc(2 ** 21, letter);
    writeFileSync(path, bytes);
    utimesSync(path, 1000, 1000);
    return hash("sha256", bytes);
  }
  const cache = join(folder, "state/hash-cache");
  return { folder, path, write, entry: () => join(cache, readdirSync(cache)[0]) };
}

test("a program that is rewritten with the same size and modification time gets another hash", async () => {
  const { path, write } = largeProgram();
  for (const letter of "ab") {
    const expected = write(letter);
    expect(await hashFile(path, false)).toBe(expected);
  }
});

test("a stored hash is reused, but a reread ignores it and corrects it", async () => {
  const { path, write, entry } = largeProgram();
  const real = write("a");
  await hashFile(path, false);
  writeFileSync(entry(), readFileSync(entry(), "utf8").replace(real, "stale"));
  expect(await hashFile(path, false)).toBe("stale");
  expect(await hashFile(path, true)).toBe(real);
  expect(await hashFile(path, false)).toBe(real);
});

test("a damaged entry, or a state folder that cannot be made, does not change the hash", async () => {
  const { folder, path, write, entry } = largeProgram();
  const real = write("a");
  await hashFile(path, false);
  writeFileSync(entry(), '{"sta');
  expect(await hashFile(path, false)).toBe(real);
  vi.stubEnv("COUNTERSIGN_STATE_DIR", join(folder, "program/state"));
  expect(await hashFile(path, false)).toBe(real);
});
