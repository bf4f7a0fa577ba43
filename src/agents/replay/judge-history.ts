import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Cause, Miss } from "../../model/findings.ts";
import type { Entry } from "../../policy/approvals-file.ts";
import { effectivePolicy, type Layers, type Policy } from "../../policy/effective.ts";
import { projectOf } from "../../policy/effects/effects.ts";
import { type Need, needOf } from "../../policy/grants/need.ts";
import { DEFAULT_AGENT, PRESETS, type PresetName } from "../../policy/knobs.ts";
import type { JudgedPart } from "../../policy/part-verdict.ts";
import { realPathOf } from "../../policy/shell/executable.ts";
import { showWords } from "../../policy/shell/words.ts";
import { judge, type Verdict } from "../../policy/verdict.ts";
import { thisMachine } from "../assess.ts";
import type { PastCommand } from "./history.ts";

export interface Trial {
  layers: Layers;
  preset: PresetName;
  /** Whose lists apply. Default: the agent that wrote the transcript. */
  agent?: string | undefined;
  /** Default: the repository or folder in which each session began, or else the current one. */
  project?: string | undefined;
}

export interface Judged {
  past: PastCommand;
  verdict: Verdict;
  /** The first reason for the verdict. */
  reason: string;
  effects: Cause[];
  misses: Miss[];
  /** The misses that an entry of their name would pass, if their program were on this machine's PATH. */
  notInstalled: string[];
  /** Set if it asks, for the grants. */
  need?: Need;
}

/** Judges a past command as its hook would. `more` is added to the allowlist. */
export type PastJudge = (past: PastCommand, more?: Entry[]) => Judged;

/** The user's policy as it would be after `exec-policy preset`. */
function policyUnder({ layers, preset }: Trial, agentId: string): Policy {
  const policy = effectivePolicy(layers, agentId);
  const chosen = effectivePolicy({ requested: { tools: { exec: PRESETS[preset] } }, host: { version: 1 } }, agentId);
  const { strictInlineEval, autoAllowSkills } = policy.settings;
  return { ...policy, settings: { ...chosen.settings, strictInlineEval, autoAllowSkills } };
}

/** A folder that has gone, or that is on another machine, is taken as it is spelt. */
const folderAt = (path: string): string => realPathOf(path) ?? resolve(path);

function onlyLacksProgram({ name, words, segment, coverable }: JudgedPart): boolean {
  const isAbsent = segment?.role === "program" && !segment.executable && !segment.obstacle;
  return isAbsent && `${showWords(words)} `.startsWith(`${name} `) && coverable();
}

function notInstalledAmong(parts: JudgedPart[]): string[] {
  const missed = Map.groupBy(
    parts.filter(({ missed }) => missed.length > 0),
    ({ name }) => name,
  );
  return [...missed].filter(([, same]) => same.every(onlyLacksProgram)).map(([name]) => name);
}

export function judgeFor(trial: Trial, commands: PastCommand[]): PastJudge {
  const machine = thisMachine(trial.layers.configPath);
  const policies = new Map<string, Policy>();
  const firstFolders = new Map(commands.toReversed().map(({ sessionId, cwd }) => [sessionId, cwd]));
  const stated = trial.project === undefined ? undefined : folderAt(trial.project);

  return (past, more = []) => {
    const { command, sessionId, cwdUncertain, network, leavesSandbox } = past;
    const agentId = trial.agent ?? past.agent ?? DEFAULT_AGENT;
    const policy = policies.get(agentId) ?? policyUnder(trial, agentId);
    policies.set(agentId, policy);
    const cwd = folderAt(past.cwd ?? stated ?? ".");
    const project = stated ?? projectOf(folderAt(firstFolders.get(sessionId) ?? cwd)) ?? projectOf(cwd);

    const call = { ...machine, command, cwd: cwdUncertain ? undefined : cwd, likelyCwd: cwd, project, leavesSandbox };
    const {
      verdict,
      reasons,
      findings,
      parts = [],
    } = judge(
      { ...call, ask: network ? "always" : undefined },
      { ...policy, allowlist: [...policy.allowlist, ...more] },
    );
    const { effects, misses } = findings;
    const notInstalled = more.length > 0 ? notInstalledAmong(parts) : [];
    const judged = { past, verdict, reason: reasons[0] ?? "", effects, misses, notInstalled };
    if (verdict !== "ask") return judged;
    const request = { kind: "exec" as const, command, cwd, project, agentId, sessionKey: sessionId, findings };
    // A long history would keep every parsed command in memory.
    return { ...judged, need: { ...needOf(request, { programs: policy.programs, home: homedir() }), parts: [] } };
  };
}
