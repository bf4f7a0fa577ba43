import { statSync } from "node:fs";
import { resolve } from "node:path";
import { effectivePolicy, type Tightening } from "../policy/effective.ts";
import { realPathOf } from "../policy/shell/executable.ts";
import { type Judgement, judge } from "../policy/verdict.ts";
import { readLayers } from "./policy-files/read.ts";

/** A command that someone wants run on this machine. */
export interface Job extends Tightening {
  /** Shell text, or an exact argv. */
  command: string | string[];
  /** The command as a person reads it. */
  text: string;
  cwd?: string;
  /** Set if the command may run in another folder than `cwd`. No match that depends on the folder then counts. */
  cwdUncertain?: boolean;
  overrides?: Record<string, string>;
  agentId: string;
  sessionKey?: string;
  /** The value of `--config`. */
  config?: string;
}

export interface Assessment extends Judgement {
  job: Job;
  /** The real path of the job's folder. */
  cwd: string;
  configPath: string;
}

/** Judges a job by the policy and the disk as they are now. */
export function assess(job: Job): Assessment {
  const cwd = realPathOf(job.cwd ?? ".");
  if (!cwd || !statSync(cwd).isDirectory()) throw new Error(`There is no folder ${resolve(job.cwd ?? ".")}`);
  const layers = readLayers(job.config);
  const call = { ...job, cwd: job.cwdUncertain ? undefined : cwd, env: process.env };
  const judgement = judge(call, effectivePolicy(layers, job.agentId));
  return { ...judgement, job, cwd, configPath: layers.configPath };
}

/** The first few distinct lines, each cut to a length. Whatever is left out shows as left out. */
export function briefly(lines: string[], count: number, length: number): string[] {
  const distinct = [...new Set(lines)];
  const shown = distinct.slice(0, count).map((line) => (line.length > length ? `${line.slice(0, length)}…` : line));
  return distinct.length > count ? [...shown, `and ${distinct.length - count} more`] : shown;
}

/** Why the policy denies it, short enough for an agent to read. */
export function denial({ reasons }: Judgement): string {
  return `The exec policy denies it: ${briefly(reasons, 8, 500).join("; ")}`;
}
