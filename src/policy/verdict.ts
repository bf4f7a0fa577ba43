import type { Cause, Findings, Miss } from "../model/findings.ts";
import type { Entry } from "./approvals-file.ts";
import { type Policy, type Tightening, tighten } from "./effective.ts";
import { type Machine, type Part, readEffects } from "./effects/effects.ts";
import { distinctCauses, findingsOf } from "./findings.ts";
import { refineByLikelyFolder } from "./likely-folder.ts";
import { type Listing, listingOfCommand } from "./lists.ts";
import { type JudgedPart, judgeParts } from "./part-verdict.ts";
import { type JudgedSegment, segmentJudge } from "./segment-verdict.ts";
import { obstacle } from "./shell/obstacle.ts";
import { type Analysis, analyse } from "./shell/segments.ts";
import { isDisplayVariable, isShell } from "./shell/shells.ts";
import { showWords, type Word } from "./shell/words.ts";

export { type JudgedSegment, notFound } from "./segment-verdict.ts";

const MAX_COMMAND_BYTES = 64 * 1024;

export type Verdict = "allow" | "ask" | "deny";

/** One command, as someone wants to run it. */
export interface Call extends Tightening, Omit<Machine, "env"> {
  /** Shell text, or an exact argv. */
  command: string | string[];
  /** A real path. Undefined if the caller cannot know where the command will run. */
  cwd: string | undefined;
  /** Where it probably runs, if `cwd` is undefined. */
  likelyCwd?: string | undefined;
  project?: string | undefined;
  env: Record<string, string | undefined>;
  /** Set if an allow also takes the command out of the agent's sandbox. The preset and grants do not give that. */
  leavesSandbox?: boolean | undefined;
  /** What the caller asks to have set on top of `env`. */
  overrides?: Record<string, string>;
}

/** An allowlist entry that let something pass. */
export interface Use {
  entry: Entry;
  realPath?: string | undefined;
}

export interface Judgement extends Analysis {
  verdict: Verdict;
  reasons: string[];
  segments: JudgedSegment[];
  /** The policy after the call's own `--security` and `--ask` have been applied. */
  policy: Policy;
  /** Whether the command has no miss. */
  trusted: boolean;
  /** Set under the coding preset, where these decide in place of the segments. */
  parts?: JudgedPart[] | undefined;
  effects: Cause[];
  /** The deny or ask entry that holds. */
  listed?: Listing | undefined;
  /** Set if the command was denied without being read. `mayAsk`: only its length keeps it from a person. */
  unread?: { mayAsk: boolean };
  uses: Use[];
  /** What the server is told, if it comes to asking. */
  findings: Findings;
  /** The overrides that will be applied. */
  overrides: Record<string, string>;
}

function shortly(words: Word[]): string {
  const text = showWords(words.slice(0, 40));
  return text.length > 120 || words.length > 40 ? `${text.slice(0, 120)}…` : text;
}

function explain({ words, reason, needsPerson }: JudgedSegment): string {
  return `${shortly(words)}: ${reason}${needsPerson ? `; it needs a person, since ${needsPerson}` : ""}`;
}

const textOf = (command: Call["command"]): string => (typeof command === "string" ? command : command.join(" "));

const TOO_LONG = "the command is longer than the limit of 64 KiB";

function whyUnreadable(text: string): string | undefined {
  if (Buffer.byteLength(text) > MAX_COMMAND_BYTES) return TOO_LONG;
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
function decide(policy: Policy, segments: JudgedSegment[], trusted: boolean, listed?: Listing): [Verdict, string?] {
  const { security, ask } = policy.settings;
  const because = (key: "security" | "ask"): string =>
    `${key} is ${policy.settings[key].value} (${policy.settings[key].from})`;
  if (listed?.verdict === "deny") return ["deny"];
  if (security.value === "deny") return ["deny", because("security")];
  if (security.value === "allowlist") {
    if (segments.some((segment) => segment.interactive)) return ["deny", "an interactive shell is never allowed"];
    if (!trusted && ask.value === "off") return ["deny", `a miss is denied, since ${because("ask")}`];
  }
  if (ask.value === "always") return ["ask", because("ask")];
  if (listed || segments.some((segment) => segment.needsPerson)) return ["ask"];
  if (security.value === "full") return ["allow", because("security")];
  return [trusted ? "allow" : "ask"];
}

/** The parts that a grant would have to cover. */
function missesAmong(parts: JudgedPart[], trusted: boolean): Miss[] {
  if (trusted) return [];
  // Without the preset, syntax alone can be the miss, as `2>&1` is.
  const bySyntax = parts.every(({ missed }) => missed.length === 0);
  return parts
    .map(({ name, grantable, inline, causes, missed }) => ({
      name,
      effects: (bySyntax ? causes : missed).map(({ effect }) => effect),
      grantable: grantable && !inline,
    }))
    .filter(({ effects }) => effects.length > 0);
}

/** Decides whether to allow a command, ask about it or deny it. It reads the disk only to follow paths. */
export function judge(call: Call, layered: Policy): Judgement {
  const policy = tighten(layered, call);
  const refusal = whyUnreadable(textOf(call.command));
  if (refusal) {
    const nothing = { segments: [], obstacles: [], blindSpots: [], overrides: {}, effects: [], uses: [] };
    return {
      ...nothing,
      verdict: "deny",
      reasons: [refusal],
      unread: { mayAsk: refusal === TOO_LONG && decide(layered, [], false)[0] !== "deny" },
      policy,
      trusted: false,
      findings: { effects: [], misses: [] },
    };
  }

  const { analysis, overrides } = readCall(call);
  const risky = Object.entries(overrides)
    .filter((override) => !isDisplayVariable(override))
    .map(([name]) => name);
  const overridden = risky.map((name) => obstacle(`an override of ${name}`, "override"));
  const obstacles = [...analysis.obstacles, ...overridden];
  if (analysis.segments.length + obstacles.length === 0) obstacles.push(obstacle("no command"));
  const judgeSegments = segmentJudge(policy);
  const written = judgeSegments(analysis.segments);

  const { cwd, likelyCwd, project, stateDir, guarded, leavesSandbox } = call;
  const surroundings = {
    cwd,
    project,
    programs: policy.programs,
    machine: { env: { ...call.env, ...overrides }, stateDir, guarded },
  };
  const readIn = (folder?: string): Part[] => readEffects(call.command, { ...surroundings, cwd: folder });
  const found = !cwd && likelyCwd ? refineByLikelyFolder(readIn(), readIn(likelyCwd)) : readIn(cwd);
  const listed = listingOfCommand(policy, { text: textOf(call.command), parts: found, project });
  const effects = distinctCauses([
    ...found.flatMap(({ causes }) => causes),
    ...risky.map((name): Cause => ({ effect: "unknown", words: `--env ${name}` })),
  ]);

  const isCoding = policy.settings.preset.value === "coding";
  const partsOf = (): JudgedPart[] => judgeParts(found, surroundings, judgeSegments, isCoding);
  const parts = isCoding ? partsOf() : undefined;
  // The preset reads further than the segments do, as into `xargs python3 -c`. What needs a person there still does.
  const further = (parts ?? []).flatMap(({ segment }) => (segment?.needsPerson ? segment : []));
  const segments = written.some(({ needsPerson }) => needsPerson) ? written : [...written, ...further];
  const byEntries = obstacles.length === 0 && written.every(({ passes }) => passes);
  const uncovered = parts ? overridden : obstacles;
  const heldBySandbox = parts !== undefined && leavesSandbox && !byEntries;
  const trusted = parts
    ? uncovered.length === 0 && !heldBySandbox && parts.every(({ missed }) => missed.length === 0)
    : byEntries;

  // Asking is looser than denying, so a call's own --ask must not turn the policy's deny into an ask.
  const untightened = decide(layered, segments, trusted, listed);
  const [verdict, rule] = untightened[0] === "deny" ? untightened : decide(policy, segments, trusted, listed);
  const explainsMisses = policy.settings.security.value === "allowlist" && listed?.verdict !== "deny";
  const reasons = [
    listed?.reason,
    rule,
    explainsMisses && heldBySandbox && "it leaves the agent's sandbox, which the preset does not pass",
    ...(explainsMisses ? uncovered.map(({ text }) => `the command has ${text}, which no entry covers`) : []),
    ...(explainsMisses && parts ? parts : []).map(
      ({ words, reason }) => reason && `${shortly(words) || "the command"}: ${reason}`,
    ),
    ...segments.filter((segment) => (explainsMisses && !parts) || segment.needsPerson).map(explain),
  ].filter((reason) => typeof reason === "string");

  const misses = verdict === "ask" ? missesAmong(parts ?? partsOf(), trusted) : [];
  if (risky.length > 0) misses.push({ name: "--env", effects: ["unknown"], grantable: false });
  const needsPerson = leavesSandbox || segments.some((segment) => segment.needsPerson);
  const uses = (parts?.map(({ segment }) => segment) ?? segments).flatMap((segment) =>
    segment?.entry ? [{ entry: segment.entry, realPath: segment.executable?.realPath }] : [],
  );
  return {
    verdict,
    reasons: [...new Set(reasons)],
    segments,
    obstacles,
    blindSpots: analysis.blindSpots,
    policy,
    trusted,
    overrides,
    parts,
    effects,
    listed,
    uses,
    findings: findingsOf(policy, { effects, misses, trusted, listed, needsPerson }),
  };
}
