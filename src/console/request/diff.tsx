import type { ReactNode } from "react";
import { VisibleText } from "../parts/visible-text.tsx";

type LineType = "added" | "removed" | "note" | "context";

const LINE_TYPES: Readonly<Record<string, LineType>> = { "+": "added", "-": "removed", "@": "note", "\\": "note" };

/** Neighbouring lines of one type share an element, so that a whole new file is cheap to draw. */
function runsOf(diff: string): { type: LineType; text: string }[] {
  const runs: { type: LineType; text: string }[] = [];
  for (const line of diff.split(/(?<=\n)/)) {
    const type = LINE_TYPES[line.charAt(0)] ?? "context";
    const last = runs.at(-1);
    if (last?.type === type) last.text += line;
    else runs.push({ type, text: line });
  }
  return runs;
}

/** Each line keeps its sign, so colour is never all that tells an added line from a removed one. */
export function Diff({ text }: { text: string }): ReactNode {
  return (
    <pre className="diff">
      {runsOf(text).map((run, index) => (
        <code key={index} className={run.type}>
          <VisibleText text={run.text} multiline />
        </code>
      ))}
    </pre>
  );
}
