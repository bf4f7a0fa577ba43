import { visible, visibleLine } from "../../base/visible.ts";
import { summarizeChange } from "../../model/changes.ts";
import type { FileChange } from "../../model/request.ts";
import { maskDiff } from "./diff-secrets.ts";

/** One file's change, masked and escaped. */
export interface ShownDiff {
  /** Our own words. They go before the path, which could imitate them. */
  label: string;
  path: string;
  hunks: string;
  /** All of it as plain text, with the header of a unified diff. */
  text: string;
  hasEscapes: boolean;
}

/** Removing the line `-- a/x` or adding `++ b/x` gives a line that reads as a file's header. */
const LIKE_A_HEADER = /^(?:\+\+\+\s|---\s+"?a?\/)/;

/** A line's sign, and the rest. A line that no hunk could hold gets `?`, so that only ours start in the first column. */
function parseLine(line: string): [sign: string, content: string] {
  if (line === "" || line.startsWith("@@")) return ["", line];
  return /^[ +\\-]/.test(line) ? [line.charAt(0), line.slice(1)] : ["? ", line];
}

function defuse(line: string): string {
  if (!LIKE_A_HEADER.test(line)) return line;
  return `${line.charAt(0)}${line.startsWith("+") ? "\\u{002B}" : "\\u{002D}"}${line.slice(2)}`;
}

/** Whether every line of the file ends in CRLF. That is then said once, in place of an escape on each line. */
function isCrlf(lines: [string, string][]): boolean {
  const ofFile = lines.filter(([sign], index) => /^[ +-]/.test(sign) && lines[index + 1]?.[0] !== "\\");
  return ofFile.length > 0 && ofFile.every(([, content]) => content.endsWith("\r"));
}

export function showDiff(change: FileChange, hide: (text: string) => string): ShownDiff {
  const parsed = maskDiff(change.diff, hide).replace(/\n$/, "").split("\n").map(parseLine);
  const crlf = isCrlf(parsed);
  const lines = parsed.map(([sign, content], index) => {
    const endsInCrlf = crlf && parsed[index + 1]?.[0] !== "\\";
    return sign + (endsInCrlf ? content.replace(/\r$/, "") : content);
  });
  const hunks = lines.map((line) => defuse(visible(line))).join("\n");

  const label = `${summarizeChange(change).label}${crlf ? ", CRLF" : ""}`;
  const path = visibleLine(hide(change.path));
  const from = change.type === "create" ? "/dev/null" : path;
  const to = change.type === "delete" ? "/dev/null" : path;
  return {
    label,
    path,
    hunks,
    text: `${label}: ${path}${hunks && `\n--- ${from}\n+++ ${to}\n${hunks}`}`,
    hasEscapes: visible(change.path) !== change.path || lines.some((line) => visible(line) !== line),
  };
}
