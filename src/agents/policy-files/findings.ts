import { basename } from "node:path";
import type { Finding } from "../../base/finding.ts";
import { stateFolder } from "../../base/paths.ts";
import { wordsOf } from "../../policy/allowlist.ts";
import { scopesOf } from "../../policy/approvals-file.ts";
import { effectivePolicy, type Layers, namedAgents, type Policy } from "../../policy/effective.ts";
import { EVERY_AGENT } from "../../policy/knobs.ts";
import type { Requested } from "../../policy/requested.ts";
import { hasBuiltInProfile, neverSafe } from "../../policy/safe-bins.ts";
import { isInterpreter } from "../../policy/shell/interpreters.ts";
import { isShell } from "../../policy/shell/shells.ts";
import { isLauncher } from "../../policy/shell/wrappers.ts";
import { withPolicyLock } from "./approvals-edit.ts";
import { agentMistake, patternMistake } from "./approvals-lint.ts";
import { editRequested } from "./config-edit.ts";

export interface PolicyFinding extends Finding {
  /** Whether `addMissingProfiles` fixes it. */
  fixable: boolean;
}

type PolicyLayers = Pick<Layers, "requested" | "host">;

const policiesIn = (layers: PolicyLayers): Policy[] =>
  [EVERY_AGENT, ...namedAgents(layers)].map((agentId) => effectivePolicy(layers, agentId));

function safeBinsWithoutProfile({ safeBins, safeBinProfiles }: Policy): string[] {
  return safeBins.filter(
    (name) => !hasBuiltInProfile(name) && !neverSafe(name) && !Object.hasOwn(safeBinProfiles, name),
  );
}

function entryRisk(pattern: string, { settings }: Policy): string | undefined {
  const name = basename(pattern);
  if (/^\*+$/.test(name)) return "trusts every program that it reaches, shells and interpreters too; name the programs";
  if (isShell(name) || isLauncher(name)) return `trusts whatever ${name} is told to run; give it an argPattern`;
  if (!isInterpreter(name) || settings.strictInlineEval.value) return undefined;
  return `lets ${name} run any inline code; give it an argPattern, or turn on strictInlineEval`;
}

function* findingsOn(
  policy: Policy,
  { host }: PolicyLayers,
): Generator<[key: string, message: string, fixable?: true]> {
  const { security, ask, askFallback, autoReview, preset } = policy.settings;
  if (security.value === "full" && ask.value !== "always") {
    yield [security.from, 'every command runs unasked; "countersign exec-policy preset cautious" ends that'];
  } else if (askFallback.value === "full" && security.value !== "deny") {
    yield [askFallback.from, "any command runs while nobody can be reached; set askFallback to deny"];
  }
  if (preset.value === "coding" && ask.value === "always") {
    yield [ask.from, "the coding preset passes nothing while ask is always; set ask to on-miss"];
  }
  if (autoReview.value && !policy.reviewer) {
    yield [autoReview.from, "auto has no reviewer, so every miss goes to a person; set tools.exec.reviewer.command"];
  }
  for (const name of policy.safeBins.filter(neverSafe)) {
    yield ["config: safeBins", `${name} can run code, so it never passes as a safe bin; use the allowlist instead`];
  }
  for (const name of safeBinsWithoutProfile(policy)) {
    yield ["config: safeBins", `${name} has no profile, so it never passes; add safeBinProfiles.${name}`, true];
  }
  const own = scopesOf(host, policy.agentId).find(([key]) => key === policy.agentId)?.[1].allowlist ?? [];
  for (const [index, entry] of own.entries()) {
    const { pattern, argPattern, kind } = entry;
    const [program = "", ...args] = kind === "command" ? wordsOf(entry) : [pattern];
    const isLimited = argPattern || kind === "tool" || (kind === "command" && args.join(" ") !== "*");
    // An entry that can never match is no risk, and `lintApprovals` names it.
    const risk = isLimited || patternMistake(program.trim()) ? undefined : entryRisk(program, policy);
    if (risk) yield [`approvals file: agents.${policy.agentId}.allowlist[${index}]`, `${pattern} ${risk}`];
  }
}

function* misspeltAgents(layers: PolicyLayers): Generator<[key: string, message: string]> {
  const ids = new Set(namedAgents(layers));
  for (const [index, { id }] of (layers.requested.agents?.list ?? []).entries()) {
    const mistake = agentMistake(id, ids);
    if (mistake) yield [`config: agents.list[${index}].id`, mistake];
  }
}

/** What is risky or has no effect, in either layer and for any agent. */
export function policyFindings(layers: PolicyLayers): PolicyFinding[] {
  const all = [...policiesIn(layers).flatMap((policy) => [...findingsOn(policy, layers)]), ...misspeltAgents(layers)];
  const distinct = new Map(all.map(([key, message, fixable = false]) => [key + message, { key, message, fixable }]));
  return [...distinct.values()];
}

/** Gives each safe bin that lacks a profile an empty one, which allows no arguments. Returns their names. */
export function addMissingProfiles(configFlag?: string, stateDir: string = stateFolder()): string[] {
  let names: string[] = [];
  const add = (requested: Requested): Requested => {
    names = [...new Set(policiesIn({ requested, host: { version: 1 } }).flatMap(safeBinsWithoutProfile))];
    if (names.length === 0) return requested;
    const exec = requested.tools?.exec;
    const safeBinProfiles = { ...exec?.safeBinProfiles, ...Object.fromEntries(names.map((name) => [name, {}])) };
    return { ...requested, tools: { exec: { ...exec, safeBinProfiles } } };
  };
  withPolicyLock(stateDir, () => editRequested(add, configFlag, stateDir));
  return names;
}
