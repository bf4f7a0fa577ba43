import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { FORMAT } from "../../src/store/migrations.ts";
import { runCli, startServe } from "../process.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { placeOf } from "./opened.ts";
import { storeTests } from "./suite.ts";

function runScript(path, script) {
  const sqlite = new DatabaseSync(path);
  sqlite.exec(script);
  sqlite.close();
}

storeTests(placeOf, runScript);

const refusal = (words) => ({ code: 2, stdout: "", stderr: expect.stringContaining(words) });

test("a second server on one store is refused, until the first has gone", async () => {
  const first = await startServe({});
  const approval = await first.raise();
  expect(await runCli(["serve"], first)).toEqual(refusal("server is already using"));
  expect(await runCli(["store", "copy", "postgres://127.0.0.1:1/unused"], first)).toEqual(refusal("Stop it first"));
  expect(await first.status(approval)).toBe("pending");

  await first.kill();
  await first.start();
  expect(await first.status(approval)).toBe("pending");
});

test("a store from a newer release is refused, and not a byte of it changes", async () => {
  const place = placeOf();
  await (await startRig({}, place)).stop();
  runScript(place.location, `update format set version = ${FORMAT + 1}; pragma journal_mode = delete`);
  const before = readFileSync(place.location);

  for (const args of [["serve"], ["audit", "verify"], ["store", "backup", placeOf().location]]) {
    expect(await runCli(args, place)).toEqual(refusal(`format ${FORMAT + 1}, from a newer Countersign`));
  }
  expect(readFileSync(place.location).equals(before)).toBe(true);
});

test("a backup into a folder that is missing says so", async () => {
  const result = await runCli(["store", "backup", join(scratchFolder(), "missing/backup.sqlite")], placeOf());
  expect(result).toEqual(refusal("There is no folder"));
});

test("a file that is no database is refused, and left as it is", async () => {
  const place = placeOf();
  writeFileSync(place.location, "notes\n".repeat(100));
  expect(await runCli(["serve"], place)).toEqual(refusal("not a database"));
  expect(readFileSync(place.location, "utf8")).toBe("notes\n".repeat(100));
});
