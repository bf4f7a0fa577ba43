import { Fragment, type ReactNode } from "react";
import type { Span } from "../../policy/shell/spans.ts";
import { useSession } from "../data/session.ts";
import { useLoad } from "../data/use-load.ts";
import { VisibleText } from "../parts/visible-text.tsx";

/** With `commandHighlighting`, program names are highlighted. That never delays or changes the text. */
export function Command({ id, text }: { id: string; text: string }): ReactNode {
  const { commandHighlighting } = useSession();
  const { value: spans = [] } = useLoad<Span[]>(commandHighlighting ? `console/approvals/${id}/spans` : null);
  const part = (start = 0, end?: number): ReactNode => <VisibleText text={text.slice(start, end)} multiline />;
  return (
    <pre className="command">
      {spans.map(({ start, end }, index) => (
        <Fragment key={start}>
          {part(spans[index - 1]?.end, start)}
          <span className="program">{part(start, end)}</span>
        </Fragment>
      ))}
      {part(spans.at(-1)?.end)}
    </pre>
  );
}
