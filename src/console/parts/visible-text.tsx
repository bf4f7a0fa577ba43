import type { ReactNode } from "react";
import { visible, visibleLine } from "../../base/visible.ts";

const ESCAPE = /((?:\\u\{[\dA-F]+\})+)/;
/** Text that only looks like an escape is cut after its backslash, so that it is never marked as one. */
const LOOKALIKE = /(?<=\\)(?=u\{)/;

/** Someone else's text, with each hidden character as a marked escape. Only `multiline` keeps line breaks. */
export function VisibleText({ text, multiline = false }: { text: string; multiline?: boolean }): ReactNode {
  const escaped = multiline ? visible : visibleLine;
  let count = 0;
  return text.split(LOOKALIKE).flatMap((piece) =>
    escaped(piece)
      .split(ESCAPE)
      .map((part, index) => (index % 2 === 0 ? part : <mark key={count++}>{part}</mark>)),
  );
}

export function Code({ text }: { text: string }): ReactNode {
  return (
    <code>
      <VisibleText text={text} />
    </code>
  );
}
