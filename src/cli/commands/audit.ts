import { once } from "node:events";
import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../base/duration.ts";
import { visible } from "../../base/visible.ts";
import { AUDIT_TYPES, type AuditRow } from "../../model/audit.ts";
import type { Db } from "../../store/tables.ts";
import { examples, printJson, storeOf } from "../options.ts";
import { jsonText } from "../output.ts";

interface AuditOptions {
  approval?: string;
  actor?: string;
  type?: string[];
  since?: number;
  until?: number;
  json?: boolean;
  csv?: boolean;
}

function moment(text: string): number {
  const ago = parseDuration(text);
  if (ago !== undefined) return Date.now() - ago;
  const [, day = "", clock = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?$/.exec(text.trim()) ?? [];
  const at = Date.parse(`${day}T${clock}${zone}`);
  // Date.parse would take 30 February as a day in March.
  if (Number.isNaN(at) || !new Date(day).toISOString().startsWith(day)) {
    throw new InvalidArgumentError(
      "Give a time in UTC, such as 2026-03-01 or 2026-03-01T14:00, or how long ago, such as 7d.",
    );
  }
  return at;
}

async function approvalIdOf(db: Db, typed: string): Promise<string> {
  const [{ findApprovals }, { meantBy }] = await Promise.all([
    import("../../store/approvals.ts"),
    import("../../core/approvals/lookup.ts"),
  ]);
  const ids = meantBy(typed, await findApprovals(db, typed)).map(({ id }) => id);
  if (ids.length === 1 && ids[0]) return ids[0];
  throw new Error(ids.length === 0 ? "No approval has that id" : `That id could mean any of: ${ids.join(", ")}`);
}

async function list(options: AuditOptions, command: Command): Promise<void> {
  const { approval, actor, type: types, since, until, json, csv } = options;
  const { readDatabase } = await import("../../store/open.ts");
  const { auditPages } = await import("../../store/audit.ts");
  const { auditRecord, CSV_HEADER, csvLine, textLine } = await import("../../core/audit/export.ts");
  // An export is exact, unless it goes to a terminal.
  const shownCsvLine = process.stdout.isTTY ? (row: AuditRow) => visible(csvLine(row)) : csvLine;
  const line = json ? (row: AuditRow) => jsonText(auditRecord(row)) : csv ? shownCsvLine : textLine;

  await readDatabase(await storeOf(command), async ({ db }) => {
    const approvalId = approval && (await approvalIdOf(db, approval.trim()));
    if (csv) console.log(CSV_HEADER);
    for await (const rows of auditPages(db, { approvalId, actor, types, since, until })) {
      if (!process.stdout.write(`${rows.map(line).join("\n")}\n`)) await once(process.stdout, "drain");
    }
  });
}

async function verify(_: unknown, command: Command): Promise<void> {
  const [{ readDatabase }, { verifyAudit }] = await Promise.all([
    import("../../store/open.ts"),
    import("../../core/audit/verify.ts"),
  ]);
  const result = await readDatabase(await storeOf(command), ({ snapshot }) => snapshot(verifyAudit));
  process.exitCode = result.intact ? 0 : 1;
  if (command.optsWithGlobals().json) printJson(result);
  else if (!result.intact) console.log(`The chain is broken: row ${result.seq} is ${result.fault}.`);
  else
    console.log(
      `The chain is intact: ${result.rows} rows. Keep its head elsewhere:\n${result.head.seq} ${result.head.hash}`,
    );
}

export function register(program: Command): void {
  program
    .command("audit")
    .description("Print the audit log, oldest first. It reads the store, so it needs no server.")
    .option("--approval <id>", "only this approval's rows")
    .option("--actor <channel:id>", "only this actor's, such as telegram:42 or token:ops")
    .addOption(new Option("--type <types...>", "only rows of these types").choices(AUDIT_TYPES))
    .option("--since <time>", "from this time (UTC), or this long ago", moment)
    .option("--until <time>", "before this time (UTC), or this long ago", moment)
    .option("--json", "print JSON Lines")
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .addHelpText("after", examples("countersign audit --since 7d --type answered refused --csv > answers.csv"))
    .action(list)
    .command("verify")
    .description("Check the hash chain, and print its head. Exit 1 if a row is altered or missing.")
    .option("--json", "print the result as JSON")
    .addHelpText("after", examples("countersign audit verify"))
    .action(verify);
}
