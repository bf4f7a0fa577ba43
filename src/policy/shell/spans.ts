import { readShellText } from "./shell-text.ts";

/** This runs in the server, which would stall for seconds on a long text of nested substitutions. */
const LONGEST_TEXT = 4096;

/** UTF-16 offsets; the end is not included. */
export interface Span {
  start: number;
  end: number;
}

/** Where the name of each command stands in shell text, those inside substitutions too. In order, with no overlap. */
export function commandSpans(text: string): Span[] {
  if (text.length > LONGEST_TEXT) return [];
  const names = readShellText(text).commands.flatMap(({ name }) =>
    // Inside escaped backticks, positions count in a decoded copy of the text.
    name && text.slice(name.pos, name.end) === name.text ? [{ start: name.pos, end: name.end }] : [],
  );
  const spans: Span[] = [];
  for (const span of names.sort((a, b) => a.start - b.start)) {
    if (span.start >= (spans.at(-1)?.end ?? 0)) spans.push(span);
  }
  return spans;
}
