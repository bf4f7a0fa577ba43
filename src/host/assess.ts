import { statSync } from "node:fs";
import { resolve } from "node:path";
import { effectivePolicy, readLayers, type Tightening } from "../policy/effective.ts";
import { realPathOf } from "../policy/executable.ts";
import { type Judgement, judge } from "../policy/verdict.ts";

/** A command that someone wants run on this machine. */
export interface Job extends Tightening {
  /** Shell text, or an exact argv. */
  command: string | string[];
  /** The command as a person reads it. */
  text: string;
  cwd?: string;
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
  const judgement = judge({ ...job, cwd, env: process.env }, effectivePolicy(layers, job.agentId));
  return { ...judgement, job, cwd, configPath: layers.configPath };
}

const MAX_REASONS = 8;

/** Why the policy denies it, short enough for an agent to read. */
export function denial({ reasons }: Judgement): string {
  const more = reasons.length > MAX_REASONS ? [`and ${reasons.length - MAX_REASONS} more`] : [];
  return `The exec policy denies it: ${[...reasons.slice(0, MAX_REASONS).map((reason) => reason.slice(0, 500)), ...more].join("; ")}`;
}
