import { scopeIn } from "../../agents/policy-files/apply-edit.ts";
import { argPatternMistake, isToolName } from "../../agents/policy-files/approvals-lint.ts";
import { safeLine } from "../../base/safe-line.ts";
import type { AgentApprovals, Approvals, Entry } from "../../policy/approvals-file.ts";
import { EVERY_AGENT } from "../../policy/knobs.ts";
import { isAlways } from "../../policy/remote/always.ts";
import { REMOTE_KNOBS } from "../../policy/remote/types.ts";
import { whyUnsupported } from "../../policy/remote/unsupported.ts";
import { type EntryRule, entriesNotIn, ruleKey, type ScopeEdit, withKnobs } from "../../policy/scope-edit.ts";
import { Refusal } from "../problems.ts";
import { toolGrantsIn, toolName } from "./always.ts";

// Edits to a remote host's document. They go by OpenClaw's rules, and never look at this machine's files.

function refuse(cause: string): never {
  throw new Refusal(400, "unsupported", safeLine(cause, 600));
}

const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function commandAdvice(pattern: string): string {
  const [program = "", ...words] = pattern
    .replace(/^Bash\((.*?)(?::(\*))?\)$/s, "$1 $2")
    .trim()
    .split(/\s+/);
  const isOpen = words.at(-1) === "*";
  const fixed = (isOpen ? words.slice(0, -1) : words).map((word) => word.split("*").map(escapeRegExp).join(".*"));
  const args = fixed.length > 0 ? ` with the argument pattern ^${fixed.join(" ")}${isOpen ? "( |$)" : "$"}` : " alone";
  return `OpenClaw has no command patterns. Give the program ${program}${args}. For a space in a file's name, write ?`;
}

function whyPatternFails({ pattern, kind }: EntryRule): string | undefined {
  if (pattern === "") return "Name a program";
  if (kind === "tool" || isToolName(pattern)) return "OpenClaw's allowlist holds programs, and no tools";
  const [first = "", ...rest] = pattern.split(/\s+/);
  // A folder's name may have a space in it, as in /Applications/My App/run.
  const isSpacedPath = /[/\\]/.test(first) && /[/\\]/.test(rest.at(-1) ?? "") && !/\s[-/~.*]/.test(pattern);
  if (kind || pattern.startsWith("Bash(") || (rest.length > 0 && !isSpacedPath)) return commandAdvice(pattern);
  if (pattern.startsWith("=")) return "A pattern that starts with = is a marker that only an Always makes";
  if (/^\^|\$$|\{.*,.*\}|\[.+\]|^['"]/.test(pattern))
    return "In OpenClaw's patterns only *, ** and ? are special. Leave out quotes, brackets, braces and anchors";
  if (/\$\{?\w/.test(pattern)) return "Variables are not expanded. For the home folder, write ~/";
  if (pattern.endsWith("/")) return `That names a folder. Write ${pattern}*`;
  if (pattern.includes("/") && !/^(~?\/|\*\*|[A-Za-z]:)/.test(pattern))
    return "Give the program's whole path on that host, starting with / or ~/";
  return undefined;
}

function whyArgumentsFail(entry: EntryRule): string | undefined {
  if (entry.argPattern?.startsWith("sha256:")) return "A hash of arguments is something that only an Always makes";
  try {
    new RegExp(entry.argPattern ?? "");
  } catch (error) {
    return `The argument pattern is not a regular expression (${(error as Error).message.split(": ").at(-1)})`;
  }
  const mistake = argPatternMistake(entry);
  return mistake && `${entry.pattern}: ${mistake}`;
}

/** The gateway judges a node's command with an empty PATH, and a name never matches a program called by its path. */
function whyNodeAsks({ pattern }: EntryRule): string | undefined {
  if (pattern === "*" || /[/\\]/.test(pattern)) return undefined;
  return `On a node, a name alone never stops the gateway from asking. Give the path, such as /usr/bin/${pattern}`;
}

/** The entry as OpenClaw stores it. One that it would refuse or never match is refused, with the cause. */
function checkedEntry<T extends EntryRule>(typed: T, isNode: boolean): T {
  const entry = { ...typed, pattern: typed.pattern.trim(), argPattern: typed.argPattern ?? undefined };
  if (entry.reason !== undefined) refuse("An entry on OpenClaw's allowlist takes no reason");
  const cause = whyPatternFails(entry) ?? whyArgumentsFail(entry) ?? (isNode && whyNodeAsks(entry));
  return cause ? refuse(cause) : entry;
}

function checkField(field: string): void {
  const cause = whyUnsupported(field);
  if (cause) refuse(cause);
}

/** Refuses what is new in a scope and would do nothing on that host. What the host already has is its own affair. */
function checkScope(agent: string | null, before: AgentApprovals, after: AgentApprovals, isNode: boolean): void {
  for (const field of Object.keys(after)) if (!Object.hasOwn(before, field)) checkField(field);
  if (!isNode && after.autoAllowSkills && !before.autoAllowSkills)
    refuse("Only a node applies autoAllowSkills. A gateway would store it and go on asking");
  const isOdd = agent !== null && agent !== EVERY_AGENT && !/^[a-z\d_][a-z\d_-]{0,63}$/.test(agent);
  const grows = Object.keys(after).length > 0 && Object.keys(before).length === 0;
  if (isOdd && grows)
    refuse(`No agent can have the id "${agent}": OpenClaw's ids have only small letters, digits, - and _`);
}

export function withScope(file: Approvals, agent: string | null, scope: AgentApprovals): Approvals {
  return agent === null ? { ...file, defaults: scope } : { ...file, agents: { ...file.agents, [agent]: scope } };
}

/** Applying an edit to its own result changes nothing, and whatever it does not name stays as it is. */
export function applyRemoteEdit(file: Approvals, edit: ScopeEdit, isNode: boolean): Approvals {
  const { agent, knobs = {}, list = "allowlist", add = [], remove = [] } = edit;
  checkField(list);
  const before = scopeIn(file, agent);
  const scope = withKnobs(before, knobs);
  if (add.length + remove.length > 0) {
    if (agent === null) refuse("The defaults have no allowlist. Name an agent");
    const wanted = [
      ...new Map(add.map((typed) => checkedEntry(typed, isNode)).map((rule) => [ruleKey(rule), rule])).values(),
    ];
    // OpenClaw ignores an old Always that has no hash, so it must not stand in for the entry that is asked for.
    const isOutdated = (entry: Entry): boolean => isAlways(entry) && entriesNotIn([entry], wanted).length === 0;
    const kept = entriesNotIn(before.allowlist ?? [], entriesNotIn(remove, wanted)).filter((each) => !isOutdated(each));
    const added = entriesNotIn(wanted, kept).map((rule) => ({ id: crypto.randomUUID(), ...rule }));
    if (before.allowlist || added.length > 0) scope.allowlist = [...kept, ...added];
  }
  checkScope(agent, before, scope, isNode);
  return Object.keys({ ...before, ...scope }).length > 0 ? withScope(file, agent, scope) : file;
}

/** The content as a replacement for the host's document. The socket stays the host's own. */
export function checkedReplacement(current: Approvals, content: Approvals, isNode: boolean): Approvals {
  let file = { ...content, socket: "socket" in current ? current.socket : undefined } as Approvals;
  for (const agent of [null, ...Object.keys(content.agents ?? {})]) {
    const [before, after] = [scopeIn(current, agent), scopeIn(content, agent)];
    checkScope(agent, before, after, isNode);
    if (!Array.isArray(after.allowlist)) continue;
    const fresh = new Set(entriesNotIn(after.allowlist, before.allowlist ?? []));
    const allowlist = after.allowlist.map((entry) =>
      entry.kind || (fresh.has(entry) && !isAlways(entry)) ? checkedEntry(entry, isNode) : entry,
    );
    file = withScope(file, agent, { ...after, allowlist });
  }
  return file;
}

function membersOf(scope: AgentApprovals): Map<string, string> {
  const entries = (scope.allowlist ?? []).map((entry): [string, string] => {
    const { pattern, argPattern } = entry;
    const name = `${isAlways(entry) ? "the Always " : ""}${pattern}${argPattern ? ` (${argPattern})` : ""}`;
    return [`${isAlways(entry)} ${ruleKey(entry)}`, name];
  });
  const tools = toolGrantsIn(scope).map((grant): [string, string] => [toolName(grant), `the tool ${toolName(grant)}`]);
  return new Map([...entries, ...tools]);
}

/** One line for each setting, entry and tool that differs. */
export function describeChanges(before: Approvals, after: Approvals): string[] {
  return [null, ...Object.keys({ ...before.agents, ...after.agents })].flatMap((agent) => {
    const [was, now] = [scopeIn(before, agent), scopeIn(after, agent)];
    const [had, has] = [membersOf(was), membersOf(now)];
    return [
      ...REMOTE_KNOBS.filter((name) => was[name] !== now[name]).map((name) =>
        now[name] === undefined ? `unset ${name}` : `set ${name} to ${now[name]}`,
      ),
      ...[...has].filter(([key]) => !had.has(key)).map(([, name]) => `added ${name}`),
      ...[...had].filter(([key]) => !has.has(key)).map(([, name]) => `removed ${name}`),
    ].map((change) => `${agent === null ? "defaults" : `agents.${agent}`}: ${change}`);
  });
}
