import { Fragment, type ReactNode } from "react";
import type { Span } from "../../policy/shell/spans.ts";
import { useSession } from "../data/session.ts";
import { useLoad } from "../data/use-load.ts";
import { Shown } from "../parts/shown.tsx";

/** The name of each program stands out under `commandHighlighting`. The text never waits on that, nor is changed by it. */
export function Command({ id, text }: { id: string; text: string }): ReactNode {
  const { commandHighlighting } = useSession();
  const { value: spans = [] } = useLoad<Span[]>(commandHighlighting ? `console/approvals/${id}/spans` : null);
  const part = (start = 0, end?: number): ReactNode => <Shown text={text.slice(start, end)} multiline />;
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
