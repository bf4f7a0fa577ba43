import { linkSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { FORMAT } from "../../src/store/migrations.ts";
import { runCli, startServe } from "../process.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { contents, placeOf } from "./opened.ts";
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

test.for([
  ["a symbolic link to its store", (first, second) => symlinkSync(first.location, second.location)],
  ["a hard link to its store", (first, second) => linkSync(first.location, second.location)],
  [
    "a symbolic link to its folder",
    (first, second) => {
      second.stateDir = join(second.stateDir, "link");
      symlinkSync(first.stateDir, second.stateDir);
    },
  ],
])("a second server is refused when it reaches the first through %s", async ([, link]) => {
  const [first, second] = [placeOf(), placeOf()];
  const server = await startServe({}, first);
  const approval = await server.raise();
  link(first, second);
  await expect(startRig({}, second)).rejects.toThrow("already using");
  expect(await server.status(approval)).toBe("pending");

  // The link alone stops nothing, and other commands still work beside the server.
  await server.kill();
  await server.start();
  await server.raise();
  await expect(startRig({}, second)).rejects.toThrow("already using");
  expect((await contents(first.location)).approvals).toHaveLength(2);
});

test("a running server's store is not read through a hard link, which would miss its latest writes", async () => {
  const [first, second] = [placeOf(), placeOf()];
  await (await startServe({}, first)).raise();
  linkSync(first.location, second.location);
  await expect(contents(second.location)).rejects.toThrow("has a hard link");
});

test("store.url cannot name a SQLite file", async () => {
  const { location } = placeOf();
  for (const url of [location, `sqlite://${location}`]) {
    await expect(startRig({ store: { url } })).rejects.toThrow("expected a URL that starts with postgres://");
  }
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
