import { basename, dirname } from "node:path";
import { expandHome } from "../base/paths.ts";
import { matcherFor } from "./allowlist.ts";
import type { Entry } from "./approvals-file.ts";
import type { Policy } from "./effective.ts";
import { safeBinFault } from "./safe-bins.ts";
import { realPathOf } from "./shell/executable.ts";
import type { Segment } from "./shell/segments.ts";

export interface JudgedSegment extends Segment {
  passes: boolean;
  /** Why it passes or misses. */
  reason: string;
  entry?: Entry;
  /** Why only a person can allow it, whatever the allowlist says. */
  needsPerson?: string;
}

export type SegmentJudge = (segments: Segment[]) => JudgedSegment[];

/** Why a segment has no executable. */
export const notFound = ({ cwd }: Segment): string =>
  cwd ? "cannot be found" : "cannot be found, since the folder that it runs in is not known";

/** Judges segments by the allowlist and the safe bins. Make one for each command, since it has a time limit. */
export function segmentJudge(policy: Policy): SegmentJudge {
  const { strictInlineEval, autoAllowSkills, security } = policy.settings;
  const match = matcherFor(policy.allowlist);
  const trustedDirs = policy.trustedDirs.map((folder) => realPathOf(expandHome(folder)));

  const judgeSegment = (segment: Segment): Pick<JudgedSegment, "passes" | "reason" | "entry"> => {
    const { executable, role, words, sideEffect } = segment;
    if (segment.obstacle) return { passes: false, reason: segment.obstacle };
    if (!executable && role !== "builtin") return { passes: false, reason: `it ${notFound(segment)}` };
    const called = basename(executable?.path ?? "");
    const inTrustedDir = executable !== undefined && trustedDirs.includes(dirname(executable.path));
    const onlyStartsOthers = (role === "wrapper" || role === "shell") && !sideEffect;
    if (onlyStartsOthers && inTrustedDir)
      return { passes: true, reason: "only starts another command, which is judged separately" };

    const matched = match(segment);
    if ("entry" in matched) return { passes: true, reason: `matches the entry ${matched.entry.pattern}`, ...matched };
    if (autoAllowSkills.value && executable?.viaPath && policy.skillBins.includes(called)) {
      return { passes: true, reason: "a skill's program" };
    }
    if (sideEffect) return { passes: false, reason: `${matched.miss}, and ${sideEffect}` };
    if (!policy.safeBins.includes(called)) return { passes: false, reason: matched.miss };
    const profile = Object.hasOwn(policy.safeBinProfiles, called) ? policy.safeBinProfiles[called] : undefined;
    const fault = inTrustedDir ? safeBinFault(segment.name, words.slice(1), profile) : "it is not in a trusted folder";
    return {
      passes: !fault,
      reason: fault ? `${matched.miss}, and does not pass as a safe bin: ${fault}` : "a safe bin",
    };
  };

  return (segments) => {
    const judged: JudgedSegment[] = [];
    for (const segment of segments) {
      const { code, login, role } = segment;
      const inline = strictInlineEval.value && (code?.from === "inline" || code?.from === "hidden");
      const loginShell = login && security.value !== "full" ? "a login shell runs startup files" : undefined;
      const needsPerson = inline ? `strictInlineEval is on, and it runs ${code.what}` : loginShell;
      // A program that a package runner starts passes only if the runner itself does.
      const runner = role === "package-bin" && !segment.obstacle ? judged.at(-1) : undefined;
      const own = runner ? { passes: runner.passes, reason: `started by ${runner.name}` } : judgeSegment(segment);
      judged.push({ ...segment, ...own, needsPerson });
    }
    return judged;
  };
}
