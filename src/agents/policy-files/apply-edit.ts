import { globSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";
import { expandHome } from "../../base/paths.ts";
import { type AgentApprovals, type Approvals, agentKey, type Entry } from "../../policy/approvals-file.ts";
import { withoutToolName } from "../../policy/command-pattern.ts";
import type { ListName } from "../../policy/knobs.ts";
import { type EntryRule, entriesNotIn, ruleKey, type ScopeEdit, withKnobs } from "../../policy/scope-edit.ts";
import { quote } from "../../policy/shell/words.ts";
import {
  commandMistake,
  entryMistake,
  hasArguments,
  isToolName,
  patternMistake,
  statOf,
  typedAgentMistake,
} from "./approvals-lint.ts";

export class InvalidEditError extends Error {
  override readonly name = "InvalidEditError";
}

/** Patterns are matched against absolute paths, so a relative one is taken from the folder where it was typed. */
function patternFrom(typed: string, cwd: string | undefined): string {
  const pattern = typed.trim();
  const isRelative = pattern.includes("/") && !isAbsolute(pattern) && !/^(~|\*\*)\//.test(pattern);
  return isRelative && cwd !== undefined ? resolve(cwd, pattern) : pattern;
}

/** The entry that a person means by what they typed: on the allowlist a program, a command or a tool. */
export function ruleFrom(typed: EntryRule, list: ListName, cwd?: string): EntryRule {
  const { argPattern, kind, reason } = typed;
  const text = withoutToolName(typed.pattern.trim());
  if (list !== "allowlist") return { pattern: text, argPattern, reason: reason?.trim() || undefined };
  if (kind === "tool" || isToolName(text)) return { pattern: text, kind: "tool", argPattern };
  const whole = patternFrom(text, cwd);
  const [, first = "", rest = ""] = /^('[^']*'|"[^"]*"|\S*)(.*)$/s.exec(text) ?? [];
  const program = patternFrom(first.replace(/^['"]|['"]$/g, ""), cwd);
  // A path may have a space in it.
  const isPath =
    first.includes("/") &&
    (globSync(expandHome(whole)).length > 0 ||
      !(statOf(program)?.isFile() || (hasArguments(text) && !rest.includes("/"))));
  const isCommand = rest !== "" && (/^['"]/.test(first) || !isPath);
  if (!isCommand) return { pattern: whole, argPattern };
  return { pattern: (/[\s'"\\|;&]/.test(program) ? quote(program) : program) + rest, kind: "command", argPattern };
}

/** The lint judges only how a pattern looks, so a pattern that names a real program is accepted however odd it is. */
function mayMatch(pattern: string): boolean {
  if (!pattern.includes("/")) {
    return (process.env.PATH ?? "").split(delimiter).some((cwd) => globSync(pattern, { cwd }).length > 0);
  }
  if (!/^(~|\*\*)?\//.test(pattern)) return false;
  const found = statOf(pattern.replace(/(?<=.)\/$/, ""));
  if (found) return found.isFile();
  if (pattern.endsWith("/")) return false;
  const [firstWord = ""] = pattern.split(/\s/);
  return !statOf(firstWord)?.isFile() || globSync(expandHome(pattern)).length > 0;
}

/** Suggests an entry in words rather than JSON, because the person is filling in a form or typing a command. */
function inWords({ pattern, argPattern }: EntryRule): string {
  return argPattern ? `${pattern} with the argument pattern ${argPattern}` : pattern;
}

function whyRefused(rule: EntryRule, list: ListName): string | undefined {
  const { pattern, argPattern, kind } = rule;
  if (pattern === "") return "Name a program: a pattern is text that is not empty";
  if (kind || list !== "allowlist") {
    if (typeof argPattern === "string") return "An argument pattern goes only with a program alone, on the allowlist";
    // A reader of the file that knows no `kind` would take `*` or `r*` for a glob of programs.
    if (kind === "tool" && !/^(?![a-z\d-]*[*?[{])\w[^\s/]*$/.test(pattern))
      return "Start with the tool's name, as in mcp__github__*";
    if (kind === "command" && /^[^~/'].*?\//.test(pattern.split(" ")[0] ?? "") && !pattern.startsWith("**/"))
      return "Give the program's whole path, starting with / or ~/";
    return commandMistake(pattern, list) && entryMistake(rule, inWords, list);
  }
  if (argPattern === "") return "An empty argument pattern matches any arguments. For none at all, give ^$";
  try {
    new RegExp(argPattern ?? "");
  } catch (error) {
    return `The argument pattern is not a regular expression (${(error as Error).message.split(": ").at(-1)})`;
  }
  return patternMistake(pattern) && !mayMatch(pattern) ? entryMistake({ pattern }, inWords) : undefined;
}

export function scopeIn({ defaults, agents = {} }: Approvals, agent: string | null): AgentApprovals {
  return (agent === null ? defaults : Object.hasOwn(agents, agent) && agents[agent]) || {};
}

function withScope(file: Approvals, agent: string | null, scope: AgentApprovals): Approvals {
  const kept = Object.values(scope).some((value) => value !== undefined) ? scope : undefined;
  if (agent === null) return { ...file, defaults: kept };
  const agents = Object.entries({ ...file.agents, [agent]: scope }).filter(([key]) => key !== agent || kept);
  return { ...file, agents: Object.fromEntries(agents) };
}

/** Adding a pattern again changes its kind, or gives it another reason. */
function replaces(rule: EntryRule | undefined, stored: Entry): boolean {
  return rule !== undefined && (rule.kind !== stored.kind || (rule.reason ?? stored.reason) !== stored.reason);
}

export interface AppliedEdit {
  file: Approvals;
  /** The entries that were new. */
  added: Entry[];
  /** Warnings about what was accepted but is probably a mistake. */
  warnings: string[];
}

/**
 * Checks and applies a person's edit, from the CLI or the console. An entry that cannot match is refused with an
 * `InvalidEditError`. Whatever the edit does not name stays as it is.
 */
export function applyEdit(file: Approvals, edit: ScopeEdit, cwd?: string): AppliedEdit {
  const { knobs = {}, list = "allowlist", add = [], remove = [] } = edit;
  const agent = edit.agent === null ? null : agentKey(edit.agent);
  const changesList = add.length + remove.length > 0;
  if (agent === null && changesList) throw new InvalidEditError(`The defaults have no ${list}. Name an agent`);
  if (agent?.trim() === "" && add.length > 0) throw new InvalidEditError("Name an agent, or * for every agent");

  const rules = add.map((typed) => {
    const rule = ruleFrom(typed, list, cwd);
    const refusal = whyRefused(rule, list);
    if (refusal) throw new InvalidEditError(refusal);
    return rule;
  });
  const scope = withKnobs(scopeIn(file, agent), knobs);
  const wanted = new Map(rules.map((rule) => [ruleKey(rule), rule]));
  const kept = entriesNotIn(scope[list] ?? [], remove).filter((entry) => !replaces(wanted.get(ruleKey(entry)), entry));
  const added = entriesNotIn([...wanted.values()], kept).map((rule) => ({ id: crypto.randomUUID(), ...rule }));
  if (changesList) scope[list] = kept.length + added.length > 0 ? [...kept, ...added] : undefined;

  const mistakes = [
    ...rules.map((rule) => entryMistake(rule, inWords, list)),
    agent === null ? undefined : typedAgentMistake(agent),
  ];
  return { file: withScope(file, agent, scope), added, warnings: mistakes.filter((each) => each !== undefined) };
}
