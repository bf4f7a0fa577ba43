import type { ReactNode } from "react";
import type { ExplainedDestination } from "../../core/access/explain.ts";
import type { Exclusion } from "../../core/routing/route.ts";
import { Code } from "./visible-text.tsx";

export function Destination({ account, to, threadId }: Omit<ExplainedDestination, "because">): ReactNode {
  return (
    <span>
      {account} <Code text={threadId === null ? to : `${to} thread ${threadId}`} />
    </span>
  );
}

export function Exclusions({ excluded }: { excluded: Exclusion[] }): ReactNode {
  return (
    <ul className="exclusions">
      {excluded.map(({ key, why }) => (
        <li key={key + why}>
          <Code text={key} /> <span className="muted">{why}</span>
        </li>
      ))}
    </ul>
  );
}
