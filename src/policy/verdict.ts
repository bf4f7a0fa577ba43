import { basename, dirname } from "node:path";
import { expandHome } from "../base/paths.ts";
import { matcherFor } from "./allowlist.ts";
import type { Entry } from "./approvals-file.ts";
import { type Policy, type Tightening, tighten } from "./effective.ts";
import { safeBinFault } from "./safe-bins.ts";
import { realPathOf } from "./shell/executable.ts";
import { obstacle } from "./shell/obstacle.ts";
import { type Analysis, analyse, type Segment } from "./shell/segments.ts";
import { isDisplayVariable, isShell } from "./shell/shells.ts";
import { showWords } from "./shell/words.ts";

const MAX_COMMAND_BYTES = 64 * 1024;

export type Verdict = "allow" | "ask" | "deny";

/** One command, as someone wants to run it. */
export interface Call extends Tightening {
  /** Shell text, or an exact argv. */
  command: string | string[];
  /** A real path. Undefined if the caller cannot know where the command will run. */
  cwd: string | undefined;
  env: Record<string, string | undefined>;
  /** What the caller asks to have set on top of `env`. */
  overrides?: Record<string, string>;
}

export interface JudgedSegment extends Segment {
  passes: boolean;
  /** Why it passes or misses. */
  reason: string;
  entry?: Entry;
  /** Why only a person can allow it, whatever the allowlist says. */
  needsPerson?: string;
}

export interface Judgement extends Analysis {
  verdict: Verdict;
  reasons: string[];
  segments: JudgedSegment[];
  /** The policy after the call's own `--security` and `--ask` have been applied. */
  policy: Policy;
  /** Whether every segment passes and the command has no obstacle. */
  trusted: boolean;
  /** The overrides that will be applied. */
  overrides: Record<string, string>;
}

/** Why a segment has no executable. */
export const notFound = ({ cwd }: Segment): string =>
  cwd ? "cannot be found" : "cannot be found, since the folder that it runs in is not known";

function judgeSegments(segments: Segment[], policy: Policy): JudgedSegment[] {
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
}

function explain({ words, reason, needsPerson }: JudgedSegment): string {
  const text = showWords(words.slice(0, 40));
  const shown = text.length > 120 || words.length > 40 ? `${text.slice(0, 120)}…` : text;
  return `${shown}: ${reason}${needsPerson ? `; it needs a person, since ${needsPerson}` : ""}`;
}

function whyUnreadable(command: string | string[]): string | undefined {
  const text = typeof command === "string" ? command : command.join(" ");
  if (Buffer.byteLength(text) > MAX_COMMAND_BYTES) return "the command is longer than the limit of 64 KiB";
  if (text.includes("\0")) return "the command holds a NUL character";
  return text.trim() === "" ? "the command is empty" : undefined;
}

/** Analyses the call with the environment overrides that it may keep. A shell keeps only those that affect display. */
function readCall({
  command,
  cwd,
  env,
  overrides: asked = {},
}: Call): Pick<Judgement, "overrides"> & { analysis: Analysis } {
  const read = (overrides: Record<string, string>): ReturnType<typeof readCall> => ({
    overrides,
    analysis: analyse(command, { cwd, env: { ...env, ...overrides } }),
  });
  const whole = typeof command === "string" ? undefined : read(asked);
  if (whole && !whole.analysis.segments.some(({ name }) => isShell(name))) return whole;
  return read(Object.fromEntries(Object.entries(asked).filter(isDisplayVariable)));
}

/** The verdict, and the setting behind it where the segments do not explain it. */
function decide(policy: Policy, segments: JudgedSegment[], trusted: boolean): [Verdict, string?] {
  const { security, ask } = policy.settings;
  const because = (key: "security" | "ask"): string =>
    `${key} is ${policy.settings[key].value} (${policy.settings[key].from})`;
  if (security.value === "deny") return ["deny", because("security")];
  if (security.value === "allowlist") {
    if (segments.some((segment) => segment.interactive)) return ["deny", "an interactive shell is never allowed"];
    if (!trusted && ask.value === "off") return ["deny", `a miss is denied, since ${because("ask")}`];
  }
  if (ask.value === "always") return ["ask", because("ask")];
  if (segments.some((segment) => segment.needsPerson)) return ["ask"];
  if (security.value === "full") return ["allow", because("security")];
  return [trusted ? "allow" : "ask"];
}

/** Decides whether to allow a command, ask about it or deny it. It reads the disk only to find executables. */
export function judge(call: Call, layered: Policy): Judgement {
  const policy = tighten(layered, call);
  const refusal = whyUnreadable(call.command);
  if (refusal) {
    const nothing = { segments: [], obstacles: [], blindSpots: [], overrides: {} };
    return { ...nothing, verdict: "deny", reasons: [refusal], policy, trusted: false };
  }

  const { analysis, overrides } = readCall(call);
  const riskyOverrides = Object.entries(overrides).filter((override) => !isDisplayVariable(override));
  const obstacles = [...analysis.obstacles, ...riskyOverrides.map(([name]) => obstacle(`an override of ${name}`))];
  if (analysis.segments.length + obstacles.length === 0) obstacles.push(obstacle("no command"));
  const segments = judgeSegments(analysis.segments, policy);
  const trusted = obstacles.length === 0 && segments.every(({ passes }) => passes);

  // Asking is looser than denying, so a call's own --ask must not turn the policy's deny into an ask.
  const untightened = decide(layered, segments, trusted);
  const [verdict, rule] = untightened[0] === "deny" ? untightened : decide(policy, segments, trusted);
  const usesAllowlist = policy.settings.security.value === "allowlist";
  const reasons = [
    ...(rule ? [rule] : []),
    ...(usesAllowlist ? obstacles.map(({ text }) => `the command has ${text}, which no entry covers`) : []),
    ...new Set(segments.filter((segment) => usesAllowlist || segment.needsPerson).map(explain)),
  ];
  return { verdict, reasons, segments, obstacles, blindSpots: analysis.blindSpots, policy, trusted, overrides };
}
