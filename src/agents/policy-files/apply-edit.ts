import { globSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";
import { expandHome } from "../../base/paths.ts";
import { type AgentApprovals, type Approvals, agentKey, type Entry } from "../../policy/approvals-file.ts";
import { type EntryRule, entriesNotIn, ruleKey, type ScopeEdit, withKnobs } from "../../policy/scope-edit.ts";
import { agentMistake, entryMistake, patternMistake, statOf } from "./approvals-lint.ts";

export class InvalidEditError extends Error {
  override readonly name = "InvalidEditError";
}

/** Patterns are matched against absolute paths, so a relative one is taken from the folder where it was typed. */
export function patternFrom(typed: string, cwd: string | undefined): string {
  const pattern = typed.trim();
  const isRelative = pattern.includes("/") && !isAbsolute(pattern) && !/^(~|\*\*)\//.test(pattern);
  return isRelative && cwd !== undefined ? resolve(cwd, pattern) : pattern;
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

function whyRefused(typed: string, { pattern, argPattern }: EntryRule): string | undefined {
  if (pattern === "") return "Name a program: a pattern is text that is not empty";
  if (/^[^~/*].*\s/s.test(typed.trim())) {
    return "A pattern names a program alone. Limit its arguments with an argument pattern, such as ^status$";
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
  const { knobs = {}, add = [], remove = [] } = edit;
  const agent = edit.agent === null ? null : agentKey(edit.agent);
  const changesAllowlist = add.length + remove.length > 0;
  if (agent === null && changesAllowlist) throw new InvalidEditError("The defaults have no allowlist. Name an agent");

  const rules = add.map(({ pattern: typed, argPattern }) => {
    const rule = { pattern: patternFrom(typed, cwd), argPattern };
    const refusal = whyRefused(typed, rule);
    if (refusal) throw new InvalidEditError(refusal);
    return rule;
  });
  const scope = withKnobs(scopeIn(file, agent), knobs);
  const kept = entriesNotIn(scope.allowlist ?? [], remove);
  const distinct = [...new Map(rules.map((rule) => [ruleKey(rule), rule])).values()];
  const added = entriesNotIn(distinct, kept).map((rule) => ({ id: crypto.randomUUID(), ...rule }));
  if (changesAllowlist) scope.allowlist = kept.length + added.length > 0 ? [...kept, ...added] : undefined;

  const mistakes = [
    ...rules.map((rule) => entryMistake(rule, inWords)),
    agent === null ? undefined : agentMistake(agent),
  ];
  return { file: withScope(file, agent, scope), added, warnings: mistakes.filter((each) => each !== undefined) };
}
