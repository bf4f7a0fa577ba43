import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { type Command, Option } from "commander";
import { describeFinding } from "../../base/finding.ts";
import { checkSize } from "../../base/json.ts";
import { visibleLine } from "../../base/visible.ts";
import type { Entry } from "../../policy/approvals-file.ts";
import { EVERY_AGENT, LISTS, type ListName } from "../../policy/knobs.ts";
import { examples, printJson } from "../options.ts";

interface EntryOptions {
  agent: string;
  argPattern?: string;
  reason?: string;
  tool?: boolean;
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

const listOf = (list: ListName, agent: string): string =>
  `the ${list} of ${agent === EVERY_AGENT ? "every agent" : `agent ${agent}`}`;

function describe({ pattern, kind, argPattern, commandText, reason }: Entry): string {
  if (kind === "tool") return `the tool ${pattern}`;
  const note = argPattern ? (commandText ?? argPattern) : reason;
  return note ? `${pattern} (${note})` : pattern;
}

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

async function add(list: ListName, pattern: string, options: EntryOptions): Promise<void> {
  const { applyEdit, ruleFrom } = await import("../../agents/policy-files/apply-edit.ts");
  const { agent, argPattern, reason, tool, json } = options;
  const typed: Entry = { pattern, argPattern, reason, kind: tool ? "tool" : undefined };
  let added: Entry[] = [];
  let warnings: string[] = [];
  (await edits()).editApprovals((approvals) => {
    const applied = applyEdit(approvals, { agent, list, add: [typed] }, process.cwd());
    ({ added, warnings } = applied);
    return applied.file;
  });
  const entry = describe(ruleFrom(typed, list, process.cwd()));
  if (added.length > 0) await announce(`Added ${entry} to ${listOf(list, agent)}`, json && { agent, added });
  else if (json) printJson({ agent, added });
  else console.log(visibleLine(`${entry} is already on ${listOf(list, agent)}`));
  for (const warning of warnings) warn(warning);
}

async function remove(list: ListName, pattern: string, { agent, json }: EntryOptions): Promise<void> {
  const { ruleFrom } = await import("../../agents/policy-files/apply-edit.ts");
  const names = [pattern, ruleFrom({ pattern }, list, process.cwd()).pattern];
  const removed = (await edits()).removeEntries(agent, names, undefined, list);
  await announce(`Removed ${removed.map(describe).join(", ")} from ${listOf(list, agent)}`, json && { agent, removed });
}

async function show(list: ListName, { agent, json }: Partial<EntryOptions>): Promise<void> {
  const { scopesOf } = await import("../../policy/approvals-file.ts");
  const { file } = (await edits()).snapshotApprovals();
  const scopes = agent === undefined ? Object.entries(file.agents ?? {}) : scopesOf(file, agent);
  const entries = scopes.flatMap(([id, scope]) => (scope[list] ?? []).map((entry) => ({ ...entry, agent: id })));
  if (json) return printJson({ entries });
  const width = Math.max(0, ...scopes.map(([id]) => id.length));
  const lines = entries.map((entry) => visibleLine(`${entry.agent.padEnd(width)}  ${describe(entry)}`));
  console.log(lines.join("\n") || `The ${list} is empty`);
}

const LIST_HELP: Record<ListName, { purpose: string; adds: string; pattern: string }> = {
  allowlist: { purpose: "run unasked", adds: "Trust a program, a command or a tool.", pattern: "npm test *" },
  asklist: { purpose: "always need a person", adds: "Always ask about a command or a tool.", pattern: "git commit*" },
  denylist: { purpose: "never run", adds: "Always deny a command or a tool.", pattern: "git push --force*" },
};

function registerList(approvals: Command, list: ListName): void {
  const { purpose, adds, pattern } = LIST_HELP[list];
  const example = (words: string): string => examples(`countersign approvals ${list} ${words}`);
  const parent = approvals
    .command(list)
    .description(`Change which commands and tools ${purpose} on this machine.`)
    .addHelpText("after", example(`add '${pattern}'`));
  const entryCommand = (name: string): Command =>
    parent
      .command(name)
      .option("--agent <id>", `whose ${list}; * is every agent's`, EVERY_AGENT)
      .option("--json", "print the entries that changed");

  const adding = entryCommand("add")
    .description(adds)
    .argument("<pattern>", "a program, a quoted command or a tool's name; * is any text")
    .addHelpText("after", example(`add '${pattern}' --agent main`))
    .action((typed: string, options: EntryOptions) => add(list, typed, options));
  if (list === "allowlist") {
    adding
      .option("--arg-pattern <regex>", "only with arguments that match, joined by single spaces")
      .option("--tool", "the pattern names a tool; not needed for mcp__… or an agent's file and web tools");
  } else {
    adding.option(
      "--reason <text>",
      list === "denylist" ? "what the agent is told" : "what the approver is told, and the agent if it is refused",
    );
  }

  entryCommand("remove")
    .description("Remove an entry.")
    .argument("<pattern-or-id>", "every entry with this pattern, or the one with this id")
    .addHelpText("after", example(`remove '${pattern}' --agent main`))
    .action((typed: string, options: EntryOptions) => remove(list, typed, options));

  parent
    .command("list")
    .description("Print the entries, each after its agent.")
    .option("--agent <id>", "only those that apply to this agent")
    .option("--json", "print { entries }")
    .addHelpText("after", example("list"))
    .action((options: Partial<EntryOptions>) => show(list, options));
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

  for (const list of LISTS) registerList(approvals, list);
}
