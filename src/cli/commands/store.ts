import { existsSync, renameSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import { DamagedStoreError } from "../../store/database.ts";
import { examples, printJson, storeOf } from "../options.ts";

type Output = { json?: boolean };

async function copy(from: string, to: string): Promise<Record<string, number>> {
  const [{ openDatabase, readDatabase }, { copyStore }] = await Promise.all([
    import("../../store/open.ts"),
    import("../../store/copy.ts"),
  ]);
  return readDatabase(from, async (source) => {
    // A damaged index can hide rows, and the copy would then look whole.
    await source.checkIntegrity?.();
    const destination = await openDatabase(to, { serve: false });
    return copyStore(source, destination).finally(() => destination.close());
  });
}

/** The file appears only once it is whole. */
async function copyToFile(from: string, file: string): Promise<Record<string, number>> {
  const path = resolve(file);
  if (existsSync(path)) throw new Error(`${path} already exists. Choose another name`);
  if (!existsSync(dirname(path))) throw new Error(`There is no folder ${dirname(path)}. Create it first`);
  const partial = `${path}.${process.pid}.partial`;
  try {
    const counts = await copy(from, partial);
    renameSync(partial, path);
    return counts;
  } catch (error) {
    throw new Error(`No backup was written to ${path}. ${(error as Error).message}`);
  } finally {
    for (const file of [partial, `${partial}.lock`]) rmSync(file, { force: true });
  }
}

function report(counts: Record<string, number>, { json }: Output): void {
  if (json) printJson(counts);
  else console.log(`Copied ${counts.approvals} approvals and ${counts.audit} audit rows.`);
}

export function register(program: Command): void {
  const store = program
    .command("store")
    .description("Back up or move the store.")
    .addHelpText("after", examples("countersign store backup backup.sqlite"));

  store
    .command("backup")
    .description(
      "Write a consistent snapshot of the store, SQLite or PostgreSQL, to a new SQLite file. The server may be running.",
    )
    .argument("<file>", "where to write it")
    .option("--json", "print the rows copied from each table")
    .addHelpText("after", examples("countersign store backup countersign-$(date +%F).sqlite"))
    .action(async (file: string, output: Output, command: Command) =>
      report(await copyToFile(await storeOf(command), file), output),
    );

  store
    .command("copy")
    .description("Copy a SQLite store into an empty PostgreSQL database. Stop the server first.")
    .argument("[url]", "a postgres:// URL, or a reference to one such as env:NAME (default: store.url in the config)")
    .option("--from <file>", "a backup to copy (default: the SQLite store in the state folder)")
    .option("--json", "print the rows copied from each table")
    .addHelpText("after", examples("countersign store copy env:DATABASE_URL"))
    .action(async (url: string | undefined, options: Output & { from?: string }, command: Command) => {
      const { isPostgresUrl, storeLocation } = await import("../../store/open.ts");
      const { stateFolder } = await import("../../base/paths.ts");
      const { readSecret } = await import("../../config/secrets.ts");
      const { lockSqlite } = await import("../../store/sqlite-lock.ts");
      const to = url ? readSecret(url, process.cwd(), process.env) : await storeOf(command);
      if (!isPostgresUrl(to)) throw new Error("Give a postgres:// URL to copy to, or set store.url");

      const live = storeLocation(undefined, stateFolder());
      // If a server kept writing during the copy, its later answers would be missing from the new store.
      const lock = options.from || !existsSync(live) ? undefined : lockSqlite(live);
      try {
        report(await copy(resolve(options.from ?? live), to), options);
      } catch (error) {
        if (!options.from || !(error instanceof DamagedStoreError)) throw error;
        throw new Error(
          `The backup ${options.from} is damaged: ${error.fault}. Nothing was copied. Use another backup`,
        );
      } finally {
        lock?.close();
      }
    });
}
