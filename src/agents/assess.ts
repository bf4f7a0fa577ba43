import { statSync } from "node:fs";
import { resolve } from "node:path";
import { effectivePolicy, type Tightening } from "../policy/effective.ts";
import { realPathOf } from "../policy/shell/executable.ts";
import { type Judgement, judge } from "../policy/verdict.ts";
import { readLayers } from "./policy-files/read.ts";

/** A command that someone wants run on this machine. */
export interface Invocation extends Tightening {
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
  invocation: Invocation;
  /** The real path of the invocation's folder. */
  cwd: string;
  configPath: string;
}

/** Judges an invocation by the policy and the disk as they are now. */
export function assess(invocation: Invocation): Assessment {
  const cwd = realPathOf(invocation.cwd ?? ".");
  if (!cwd || !statSync(cwd).isDirectory()) throw new Error(`There is no folder ${resolve(invocation.cwd ?? ".")}`);
  const layers = readLayers(invocation.config);
  const call = { ...invocation, cwd: invocation.cwdUncertain ? undefined : cwd, env: process.env };
  const judgement = judge(call, effectivePolicy(layers, invocation.agentId));
  return { ...judgement, invocation, cwd, configPath: layers.configPath };
}

/** The first few distinct lines, each cut to a length. An ellipsis or a count marks what was left out. */
export function abbreviate(lines: string[], count: number, length: number): string[] {
  const distinct = [...new Set(lines)];
  const shown = distinct.slice(0, count).map((line) => (line.length > length ? `${line.slice(0, length)}…` : line));
  return distinct.length > count ? [...shown, `and ${distinct.length - count} more`] : shown;
}

/** Why the policy denies it, short enough for an agent to read. */
export function denial({ reasons }: Judgement): string {
  return `The exec policy denies it: ${abbreviate(reasons, 8, 500).join("; ")}`;
}
