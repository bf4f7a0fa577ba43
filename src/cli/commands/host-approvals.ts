import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { type Command, Option } from "commander";
import { describeFinding } from "../../base/finding.ts";
import { checkSize } from "../../base/json.ts";
import { visibleLine } from "../../base/visible.ts";
import type { Entry } from "../../policy/approvals-file.ts";
import { EVERY_AGENT, LISTS, type ListName } from "../../policy/knobs.ts";
import type { HostQuery } from "../../policy/remote/types.ts";
import { whyUnsupported } from "../../policy/remote/unsupported.ts";
import { examples, printJson } from "../options.ts";

interface HostOptions {
  /** True if no name follows the flag. */
  gateway?: string | true;
  node?: string;
  config?: string;
  json?: boolean;
}

interface EntryOptions extends HostOptions {
  agent: string;
  argPattern?: string;
  reason?: string;
  tool?: boolean;
}

const edits = (): Promise<typeof import("../../agents/policy-files/approvals-edit.ts")> =>
  import("../../agents/policy-files/approvals-edit.ts");

const remote = (): Promise<typeof import("../remote-policy.ts")> => import("../remote-policy.ts");

/** The gateway or node that the options name. Undefined means this machine. */
function hostOf({ gateway, node }: HostOptions, list: ListName = "allowlist"): HostQuery | undefined {
  if (gateway === undefined && node === undefined) return undefined;
  const cause = whyUnsupported(list);
  if (cause) throw new Error(cause);
  return { gateway: gateway === true ? undefined : gateway, node };
}

function withHostOptions(command: Command, hidden = false): Command {
  return command
    .addOption(new Option("--gateway [name]", "on an OpenClaw gateway; name it if there are several").hideHelp(hidden))
    .addOption(new Option("--node <name-or-id>", "on one of a gateway's nodes").hideHelp(hidden));
}

/** In `add --gateway rg`, the flag takes the command's own argument for a name. This gives it back. */
function withArgument<Options extends HostOptions>(
  action: (argument: string, options: Options) => Promise<void>,
): (typed: string | undefined, options: Options, command: Command) => Promise<void> {
  return async (typed, _options, command) => {
    const options = command.optsWithGlobals<Options & Record<string, unknown>>();
    const { gateway } = options;
    if (typed !== undefined) return action(typed, options);
    if (typeof gateway === "string" && !(await (await remote()).isGateway(gateway)))
      return action(gateway, { ...options, gateway: true });
    command.error(`error: missing required argument '${command.registeredArguments[0]?.name()}'`);
  };
}

/** Says what became of this machine's file. With `--json`, `data` is printed in place of the sentence. */
async function say(sentence: string, { json, config }: HostOptions, data?: object): Promise<void> {
  const { noteGatewaysUntouched, thisMachine } = await import("../this-machine.ts");
  if (json) printJson({ ...data, host: { title: thisMachine() } });
  else console.log(visibleLine(`${sentence} on ${thisMachine()}`));
  noteGatewaysUntouched(config);
}

async function announce(change: string, options: HostOptions, data?: object): Promise<void> {
  await say(change, options, data);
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

async function get(options: HostOptions): Promise<void> {
  const { json } = options;
  const host = hostOf(options);
  if (host) return (await remote()).get(host, json);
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

async function set(options: HostOptions & { stdin?: boolean; file?: string }): Promise<void> {
  const { stdin, file } = options;
  if (!stdin && !file) throw new Error("Give the new content with --stdin or --file");
  const { ApprovalsFileError, parseStoredApprovals } = await import("../../policy/approvals-file.ts");
  const { lintApprovals } = await import("../../agents/policy-files/approvals-lint.ts");
  const source = file ?? "Standard input";
  const content = await readWithinLimit(file ? createReadStream(file) : process.stdin).catch((error: Error) => {
    throw new ApprovalsFileError(source, [error.message]);
  });
  const host = hostOf(options);
  if (host) return (await remote()).set(host, content, source);
  (await edits()).replaceApprovals(content, source);
  for (const finding of lintApprovals(parseStoredApprovals(content, source))) warn(describeFinding(finding));
  await announce("Replaced the approvals file", options);
}

async function add(list: ListName, pattern: string, options: EntryOptions): Promise<void> {
  const { applyEdit, ruleFrom } = await import("../../agents/policy-files/apply-edit.ts");
  const { agent, argPattern, reason, tool, json } = options;
  const typed: Entry = { pattern, argPattern, reason, kind: tool ? "tool" : undefined };
  const host = hostOf(options, list);
  if (host) return (await remote()).add(host, agent, typed, json);
  let added: Entry[] = [];
  let warnings: string[] = [];
  (await edits()).editApprovals((approvals) => {
    const applied = applyEdit(approvals, { agent, list, add: [typed] }, process.cwd());
    ({ added, warnings } = applied);
    return applied.file;
  });
  const entry = describe(ruleFrom(typed, list, process.cwd()));
  if (added.length > 0) await announce(`Added ${entry} to ${listOf(list, agent)}`, options, { agent, added });
  else await say(`${entry} is already on ${listOf(list, agent)}`, options, { agent, added });
  for (const warning of warnings) warn(warning);
}

async function remove(list: ListName, pattern: string, options: EntryOptions): Promise<void> {
  const { agent, json } = options;
  const host = hostOf(options, list);
  if (host) return (await remote()).remove(host, agent, pattern, json);
  const { ruleFrom } = await import("../../agents/policy-files/apply-edit.ts");
  const names = [pattern, ruleFrom({ pattern }, list, process.cwd()).pattern];
  const removed = (await edits()).removeEntries(agent, names, undefined, list);
  const change = `Removed ${removed.map(describe).join(", ")} from ${listOf(list, agent)}`;
  await announce(change, options, { agent, removed });
}

async function show(list: ListName, options: Partial<EntryOptions>): Promise<void> {
  const { agent, json } = options;
  const { scopesOf } = await import("../../policy/approvals-file.ts");
  const host = hostOf(options, list);
  const file = host ? await (await remote()).approvalsOf(host) : (await edits()).snapshotApprovals().file;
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
  const isLocalOnly = whyUnsupported(list) !== undefined;
  const parent = approvals
    .command(list)
    .description(
      `Change which commands and tools ${purpose} on this machine${isLocalOnly ? "" : ", a gateway or a node"}.`,
    )
    .addHelpText("after", example(`add '${pattern}'`));
  const entryCommand = (name: string): Command =>
    withHostOptions(parent.command(name), isLocalOnly)
      .option("--agent <id>", `whose ${list}; * is every agent's`, EVERY_AGENT)
      .option("--json", "print the entries that changed");

  const adding = entryCommand("add")
    .description(adds)
    .usage("[options] <pattern>")
    .argument("[pattern]", "a program, a quoted command or a tool's name; * is any text")
    .addHelpText("after", example(`add '${pattern}' --agent main`))
    .action(withArgument<EntryOptions>((typed, options) => add(list, typed, options)));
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
    .usage("[options] <pattern-or-id>")
    .argument("[pattern-or-id]", "every entry with this pattern, or the one with this id")
    .addHelpText("after", example(`remove '${pattern}' --agent main`))
    .action(withArgument<EntryOptions>((typed, options) => remove(list, typed, options)));

  withHostOptions(parent.command("list"), isLocalOnly)
    .description("Print the entries, each after its agent.")
    .option("--agent <id>", "only those that apply to this agent")
    .option("--json", "print { entries }")
    .addHelpText("after", example("list"))
    .action((options: Partial<EntryOptions>) => show(list, options));
}

function registerAlways(approvals: Command): void {
  const example = (words: string): string => examples(`countersign approvals always ${words}`);
  const remoteHost = (options: HostOptions): HostQuery => {
    const host = hostOf(options);
    if (host) return host;
    throw new Error("Give --gateway or --node. On this machine an Always is an entry: see approvals allowlist list");
  };
  const parent = approvals
    .command("always")
    .description("List and revoke what an Always has left on a gateway or a node.")
    .addHelpText("after", example("list --gateway"));

  withHostOptions(parent.command("list", { isDefault: true }))
    .description("Print each with its command and who gave it, cron's grants included. This is the default.")
    .option("--json", "print { host, always }")
    .addHelpText("after", example("list --node build-box"))
    .action(async (options: HostOptions) => (await remote()).listAlways(remoteHost(options), options.json));

  withHostOptions(parent.command("revoke"))
    .description("Revoke one, so that its command asks again.")
    .usage("[options] <id>")
    .argument("[id]", "as list prints it")
    .option("--json", "print { host, changes, warnings }")
    .addHelpText("after", example("revoke k7m2qp --node build-box"))
    .action(withArgument(async (id, options) => (await remote()).revokeAlways(remoteHost(options), id, options.json)));
}

export function register(program: Command): void {
  const approvals = program.commands.find((command) => command.name() === "approvals");
  if (!approvals) throw new Error("The approvals command must be registered first");
  const example = (words: string): string => examples(`countersign approvals ${words}`);

  withHostOptions(approvals.command("get"))
    .description("Print this machine's approvals file, or what a gateway or a node is asked for, sets and applies.")
    .option("--json", "print { path, hash, file }, or the whole policy of a gateway or a node")
    .addHelpText("after", examples("countersign approvals get > approvals.json", "countersign approvals get --gateway"))
    .action(get);

  withHostOptions(approvals.command("set"))
    .description("Replace the approvals of this machine, a gateway or a node, if the new content is valid.")
    .addOption(new Option("--stdin", "read it from standard input").conflicts("file"))
    .option("--file <path>", "read it from a file")
    .addHelpText("after", example("set --file approvals.json"))
    .action((_options: HostOptions, command: Command) => set(command.optsWithGlobals()));

  for (const list of LISTS) registerList(approvals, list);
  registerAlways(approvals);
}
