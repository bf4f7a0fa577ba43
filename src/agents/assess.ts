import { statSync } from "node:fs";
import { resolve } from "node:path";
import { stateFolder } from "../base/paths.ts";
import { effectivePolicy, type Tightening } from "../policy/effective.ts";
import { type Machine, projectOf, type Surroundings } from "../policy/effects/effects.ts";
import { realPathOf } from "../policy/shell/executable.ts";
import { judgeTool, type ToolCall, type ToolJudgement } from "../policy/tool-verdict.ts";
import { type Judgement, judge } from "../policy/verdict.ts";
import { approvalsPath, readLayers } from "./policy-files/read.ts";

/** Who asks, and from where. */
export interface Requester {
  cwd?: string;
  /** Set if it may run in another folder than `cwd`. No match that depends on the folder then counts. */
  cwdUncertain?: boolean;
  /** A folder of the project. Default: `cwd`. */
  project?: string;
  agentId: string;
  sessionKey?: string;
  subagent?: string;
  /** Why it says that it wants this. */
  purpose?: string;
  /** The value of `--config`. */
  config?: string;
}

/** A command that someone wants run on this machine. */
export interface Invocation extends Requester, Tightening {
  /** Shell text, or an exact argv. */
  command: string | string[];
  /** The command as a person reads it. */
  text: string;
  overrides?: Record<string, string>;
  leavesSandbox?: boolean;
}

export interface Assessment extends Judgement {
  invocation: Invocation;
  /** The real path of the invocation's folder. */
  cwd: string;
  project: string | undefined;
  configPath: string;
}

/** A tool other than the shell that someone wants to use on this machine. */
export interface ToolInvocation extends Requester, ToolCall {}

export interface ToolAssessment extends ToolJudgement {
  surroundings: Surroundings;
}

/** The real paths of a requester's folder and project. */
export type Place = Pick<Surroundings, "cwd" | "project">;

function projectFor({ project }: Requester, cwd: string | undefined): string | undefined {
  const stated = project && realPathOf(project);
  return (stated && projectOf(stated)) || (cwd && projectOf(cwd));
}

export function placeOf(requester: Requester): Place {
  const cwd = requester.cwd && realPathOf(requester.cwd);
  return { cwd, project: projectFor(requester, cwd) };
}

export const thisMachine = (configPath: string): Machine => ({
  env: process.env,
  stateDir: stateFolder(),
  guarded: [configPath, approvalsPath()],
});

export class MissingFolderError extends Error {}

/** Judges an invocation by the policy and the disk as they are now. */
export function assess(invocation: Invocation): Assessment {
  const cwd = realPathOf(invocation.cwd ?? ".");
  if (!cwd || !statSync(cwd).isDirectory())
    throw new MissingFolderError(`There is no folder ${resolve(invocation.cwd ?? ".")}`);
  const layers = readLayers(invocation.config);
  const project = projectFor(invocation, cwd);
  const call = {
    ...invocation,
    ...thisMachine(layers.configPath),
    cwd: invocation.cwdUncertain ? undefined : cwd,
    likelyCwd: cwd,
    project,
  };
  const judgement = judge(call, effectivePolicy(layers, invocation.agentId));
  return { ...judgement, invocation, cwd, project, configPath: layers.configPath };
}

/** Judges a tool's use by the policy and the disk as they are now. The tool may need no folder. */
export function assessTool(invocation: ToolInvocation): ToolAssessment {
  const layers = readLayers(invocation.config);
  const surroundings = { ...placeOf(invocation), machine: thisMachine(layers.configPath) };
  return { ...judgeTool(invocation, surroundings, effectivePolicy(layers, invocation.agentId)), surroundings };
}

/** The first few distinct lines, each cut to a length. An ellipsis or a count marks what was left out. */
export function abbreviate(lines: string[], count: number, length: number): string[] {
  const distinct = [...new Set(lines)];
  const shown = distinct.slice(0, count).map((line) => (line.length > length ? `${line.slice(0, length)}…` : line));
  return distinct.length > count ? [...shown, `and ${distinct.length - count} more`] : shown;
}

/** Why the policy denies it, short enough for an agent to read. */
export function denial({ reasons }: Pick<Judgement, "reasons">): string {
  return `The exec policy denies it: ${abbreviate(reasons, 8, 500).join("; ")}`;
}

/** Why a request was not allowed. If an entry made it ask, the agent learns that too, with the entry's reason. */
export function refusal({ listed }: Pick<Judgement, "listed">, outcome: string): string {
  return listed ? `${outcome.replace(/\.$/, "")}. ${listWarnings({ listed })}` : outcome;
}

/** For the card: why a person is asked, whatever else would allow it. */
export function listWarnings({ listed }: Pick<Judgement, "listed">): string[] {
  return listed ? abbreviate([`It needs a person, since ${listed.reason}`], 1, 1000) : [];
}
