import { exactCall, patternFor } from "./allowlist.ts";
import type { Entry } from "./approvals-file.ts";
import { EVERY_AGENT } from "./knobs.ts";
import { isShell } from "./shell/shells.ts";
import { quote } from "./shell/words.ts";
import { isLauncher, isMultiplexer, isWrapper } from "./shell/wrappers.ts";
import type { JudgedSegment, Judgement } from "./verdict.ts";

/** The card lists what would be remembered. Nobody would read a longer list, so allow-always is then not offered. */
const MAX_DESCRIPTION = 1000;

export interface AlwaysEntries {
  entries: Entry[];
  /** What the entries trust, in words for the card. */
  description: string;
}

function alwaysEntriesFor({
  words,
  name,
  role,
  executable,
  cwd,
  obstacle,
  code,
}: JudgedSegment): AlwaysEntries | undefined {
  const startsOthers =
    [isShell, isWrapper, isLauncher, isMultiplexer].some((is) => is(name)) || code?.from === "hidden";
  const args = words.slice(1);
  if (role !== "program" || obstacle || startsOthers || !executable || !cwd || args.some((word) => !word.literal)) {
    return undefined;
  }
  // A pattern is trimmed when it is read, and would then name another file.
  if (/\s$/.test(executable.path)) return undefined;
  const values = args.map(({ value }) => value);
  const call = [executable.path, ...values].map(quote).join(" ");
  const entry = {
    pattern: patternFor(executable.path),
    argPattern: exactCall(values, cwd),
    source: "allow-always",
    commandText: `cd ${quote(cwd)} && ${call}`,
  };
  return { entries: [entry], description: `${call} in ${quote(cwd)}` };
}

/** The segments that need an entry. Undefined if something misses that no entry covers. */
function missedSegments({ segments, obstacles, parts, findings }: Judgement): JudgedSegment[] | undefined {
  if (!parts)
    return obstacles.length > 0
      ? undefined
      : segments.filter(({ passes, role, obstacle }) => !passes && (role !== "package-bin" || obstacle));
  const missed = parts.filter((part) => part.missed.length > 0);
  const own = missed.flatMap(({ segment }) => segment ?? []);
  const needsMore = findings.mustAsk || obstacles.some(({ kind }) => kind === "override");
  return needsMore || own.length < missed.length || !missed.every(({ coverable }) => coverable()) ? undefined : own;
}

/** What `allow-always` would add. Undefined unless that would let this very command run unasked from then on. */
export function rememberable(judgement: Judgement): AlwaysEntries | undefined {
  const { segments, policy, listed } = judgement;
  const keepsAsking =
    listed || policy.settings.ask.value === "always" || segments.some((segment) => segment.needsPerson);
  // A caller whose agent id is `*` would be adding to the allowlist of every agent.
  if (keepsAsking || policy.agentId === EVERY_AGENT) return undefined;
  const missed = missedSegments(judgement) ?? [];
  const perSegment = missed.map(alwaysEntriesFor).filter((each) => each !== undefined);
  const description = [...new Set(perSegment.map((each) => each.description))].join("; ");
  if (missed.length === 0 || perSegment.length < missed.length || description.length > MAX_DESCRIPTION)
    return undefined;
  return {
    entries: perSegment.flatMap((each) => each.entries),
    description: `${description}, with no other arguments or folder`,
  };
}
