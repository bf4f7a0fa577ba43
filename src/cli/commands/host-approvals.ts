import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { type Command, Option } from "commander";
import { describeFinding } from "../../base/finding.ts";
import { checkSize } from "../../base/json.ts";
import { visibleLine } from "../../base/visible.ts";
import type { Entry } from "../../policy/approvals-file.ts";
import { EVERY_AGENT } from "../../policy/knobs.ts";
import { examples, printJson } from "../options.ts";

interface EntryOptions {
  agent: string;
  argPattern?: string;
  json?: boolean;
}

const edits = (): Promise<typeof import("../../agents/policy-files/approvals-edit.ts")> =>
  import("../../agents/policy-files/approvals-edit.ts");

/** With `data`, that is printed in place of the sentence. */
async function announce(change: string, data?: object | false): Promise<void> {
  if (data) printJson(data);
  else console.log(visibleLine(change));
  await (await import("../../agents/report-policy-change.ts")).reportPolicyChange(change);
}

const warn = (message: string): void => console.error(`warning: ${visibleLine(message)}`);

const listOf = (agent: string): string =>
  `the allowlist of ${agent === EVERY_AGENT ? "every agent" : `agent ${agent}`}`;
const describe = ({ pattern, argPattern, commandText }: Entry): string =>
  argPattern ? `${pattern} (${commandText ?? argPattern})` : pattern;

async function get({ json }: { json?: boolean }): Promise<void> {
  const snapshot = (await edits()).snapshotApprovals();
  printJson(json ? snapshot : snapshot.file);
}

/** Stops at the size limit, since a pipe may never end. */
async function readWithinLimit(input: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of input) {
    bytes += chunk.length;
    checkSize(bytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

async function set({ stdin, file }: { stdin?: boolean; file?: string }): Promise<void> {
  if (!stdin && !file) throw new Error("Give the new content with --stdin or --file");
  const { ApprovalsFileError, parseStoredApprovals } = await import("../../policy/approvals-file.ts");
  const { lintApprovals } = await import("../../agents/policy-files/approvals-lint.ts");
  const source = file ?? "Standard input";
  const content = await readWithinLimit(file ? createReadStream(file) : process.stdin).catch((error: Error) => {
    throw new ApprovalsFileError(source, [error.message]);
  });
  (await edits()).replaceApprovals(content, source);
  for (const finding of lintApprovals(parseStoredApprovals(content, source))) warn(describeFinding(finding));
  await announce("Replaced the approvals file");
}

async function add(typed: string, { agent, argPattern, json }: EntryOptions): Promise<void> {
  const { applyEdit, patternFrom } = await import("../../agents/policy-files/apply-edit.ts");
  const edit = { agent, add: [{ pattern: typed, argPattern }] };
  let added: Entry[] = [];
  let warnings: string[] = [];
  (await edits()).editApprovals((approvals) => {
    const applied = applyEdit(approvals, edit, process.cwd());
    ({ added, warnings } = applied);
    return applied.file;
  });
  const entry = { pattern: patternFrom(typed, process.cwd()), argPattern };
  if (added.length > 0) await announce(`Added ${describe(entry)} to ${listOf(agent)}`, json && { agent, added });
  else if (json) printJson({ agent, added });
  else console.log(visibleLine(`${describe(entry)} is already on ${listOf(agent)}`));
  for (const warning of warnings) warn(warning);
}

async function remove(typed: string, { agent, json }: EntryOptions): Promise<void> {
  const { patternFrom } = await import("../../agents/policy-files/apply-edit.ts");
  const removed = (await edits()).removeEntries(agent, [typed, patternFrom(typed, process.cwd())]);
  await announce(`Removed ${removed.map(describe).join(", ")} from ${listOf(agent)}`, json && { agent, removed });
}

export function register(program: Command): void {
  const approvals = program.commands.find((command) => command.name() === "approvals");
  if (!approvals) throw new Error("The approvals command must be registered first");
  const example = (words: string): string => examples(`countersign approvals ${words}`);

  approvals
    .command("get")
    .description("Print this machine's approvals file.")
    .option("--json", "print { path, hash, file }")
    .addHelpText("after", example("get > approvals.json"))
    .action(get);

  approvals
    .command("set")
    .description("Replace this machine's approvals file, if the new content is valid.")
    .addOption(new Option("--stdin", "read it from standard input").conflicts("file"))
    .option("--file <path>", "read it from a file")
    .addHelpText("after", example("set --file approvals.json"))
    .action(set);

  const allowlist = approvals
    .command("allowlist")
    .description("Change which programs run unasked on this machine.")
    .addHelpText("after", example("allowlist add ls"));
  const entryCommand = (name: string): Command =>
    allowlist
      .command(name)
      .option("--agent <id>", "whose allowlist; * is every agent's", EVERY_AGENT)
      .option("--json", "print the entries that changed");

  entryCommand("add")
    .description("Trust a program.")
    .argument("<pattern>", "a name found through PATH, or a glob on the program's path")
    .option("--arg-pattern <regex>", "only with arguments that match, joined by single spaces")
    .addHelpText("after", example("allowlist add git --arg-pattern '^(status|diff)$' --agent main"))
    .action(add);

  entryCommand("remove")
    .description("Stop trusting a program.")
    .argument("<pattern-or-id>", "every entry with this pattern, or the one with this id")
    .addHelpText("after", example("allowlist remove git --agent main"))
    .action(remove);
}
