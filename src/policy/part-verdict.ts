import { basename } from "node:path";
import type { Cause } from "../model/findings.ts";
import { type Effect, GRAVE_EFFECTS } from "../model/terms.ts";
import { isExact, wordsOf } from "./allowlist.ts";
import { type Part, readEffects, type Surroundings } from "./effects/effects.ts";
import { describeCauses } from "./findings.ts";
import type { JudgedSegment, SegmentJudge } from "./segment-verdict.ts";
import { analyse } from "./shell/segments.ts";
import { showWords } from "./shell/words.ts";

// Judges a command by its effects. An entry covers what its program does, and not a redirection or a variable around
// it. To tell the two apart, the part's words are read again on their own.

export const presetPasses = (effect: Effect): boolean => effect === "read" || effect === "edit";

export interface JudgedPart extends Part {
  /** The causes that neither the preset nor an entry passes. */
  missed: Cause[];
  /** Why it passes or misses. Undefined if it does nothing by itself. */
  reason: string | undefined;
  /** Its program, as the allowlist judged it. Undefined if the preset alone passed the whole command. */
  segment?: JudgedSegment | undefined;
  /** Whether an entry for exactly this call would cover all that it misses. */
  coverable: () => boolean;
}

const keyOf = ({ words }: Part, { effect, words: cause }: Cause): string => `${showWords(words)}\0${effect}\0${cause}`;

/** `npx vitest run` starts `vitest run`. A substitution is never the last words of the part that holds it. */
function starts(outer: Part, inner: Part): boolean {
  const offset = outer.words.length - inner.words.length;
  return (
    offset > 0 &&
    inner.words.length > 0 &&
    inner.words.every(({ value }, at) => value === outer.words[offset + at]?.value)
  );
}

/** Whether the entry or safe bin that passes a part covers this effect of it, or of a part that it starts. */
function covers({ entry }: JudgedSegment, effect: Effect, inner: Part | undefined): boolean {
  if (entry && isExact(entry)) return true;
  if (effect === "secret") return false;
  if (!inner) return true;
  const named = entry?.kind === "command" && wordsOf(entry).includes(basename(inner.words[0]?.value ?? ""));
  return named || (entry !== undefined && !GRAVE_EFFECTS.includes(effect));
}

export function judgeParts(
  parts: Part[],
  surroundings: Surroundings,
  judgeSegments: SegmentJudge,
  isCoding: boolean,
): JudgedPart[] {
  const needsEntry = ({ effect }: Cause): boolean => !(isCoding && presetPasses(effect));
  const needsAny = parts.some(({ causes }) => causes.some(needsEntry));
  const alone = ({ words, cwd }: Part): Part[] => readEffects(showWords(words), { ...surroundings, cwd });
  const isSame = (one: Part, other: Part): boolean => showWords(one.words) === showWords(other.words);

  const segmentOf = ({ words, cwd }: Part): JudgedSegment | undefined => {
    const { segments } = analyse(showWords(words), { cwd, env: surroundings.machine?.env ?? {} });
    const own = segments.find((segment) => showWords(segment.words) === showWords(words));
    // An entry for a wrapper or a shell never covers the command that it starts.
    return own?.role === "program" || own?.role === "builtin" ? judgeSegments([own])[0] : undefined;
  };

  // What entries cover in the parts that their programs start.
  const inherited = new Map<string, JudgedSegment>();
  const segments = parts.map((part) => (needsAny && part.words.length > 0 ? segmentOf(part) : undefined));
  const coveredIn = parts.map((part, index) => {
    const segment = segments[index];
    const covered = new Set<string>();
    if (!segment?.passes) return covered;
    for (const each of alone(part)) {
      const inner = starts(part, each) ? each : undefined;
      if (!inner && !isSame(part, each)) continue;
      for (const cause of each.causes.filter(({ effect }) => covers(segment, effect, inner))) {
        if (inner) inherited.set(`${part.cwd}\0${keyOf(each, cause)}`, segment);
        else covered.add(keyOf(each, cause));
      }
    }
    return covered;
  });

  return parts.map((part, index) => {
    const segment = segments[index];
    const needing = part.causes.filter(needsEntry);
    const coverOf = (cause: Cause): JudgedSegment | undefined =>
      coveredIn[index]?.has(keyOf(part, cause)) ? segment : inherited.get(`${part.cwd}\0${keyOf(part, cause)}`);
    const missed = needing.filter((cause) => !coverOf(cause));
    const coverable = (): boolean => {
      const own = alone(part)
        .filter((each) => isSame(part, each))
        .flatMap(({ causes }) => causes.map((cause) => keyOf(part, cause)));
      return missed.every((cause) => own.includes(keyOf(part, cause)));
    };
    const reason = (): string | undefined => {
      if (missed.length > 0)
        return `${describeCauses(missed)}, which ${segment?.entry ? `the entry ${segment.entry.pattern} does not cover` : "the preset does not pass"}`;
      if (needing[0]) return coverOf(needing[0])?.reason;
      return part.causes.length > 0
        ? `only ${part.causes.some(({ effect }) => effect === "edit") ? "edits" : "reads"}`
        : undefined;
    };
    return { ...part, missed, reason: reason(), segment, coverable };
  });
}
