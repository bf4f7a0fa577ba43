import { type ReactNode, useId, useState } from "react";
import type { ApprovalRecord } from "../../client/api.ts";
import { Icon } from "../parts/icon.tsx";
import { Countdown } from "../parts/time.tsx";
import { AnswerBar } from "./answer-bar.tsx";
import { Content, excessOf } from "./content.tsx";
import { Deliveries } from "./deliveries.tsx";
import { Outcome, StatusBadge } from "./outcome.tsx";
import { Votes } from "./votes.tsx";

const HEADINGS = {
  exec: { icon: "terminal", pending: "Run this command?", ended: "Command" },
  plugin: { icon: "tool", pending: "Allow this tool?", ended: "Tool call" },
} as const;

/** The buttons come after the text, and nothing scrolls by itself, so the way to them leads past all of it. */
export function RequestCard({ record }: { record: ApprovalRecord }): ReactNode {
  const { id, shortId, kind, status, expiresAt, request } = record;
  const [isUnfolded, setUnfolded] = useState(false);
  const excess = isUnfolded ? undefined : excessOf(request);
  const isPending = status === "pending";
  const heading = useId();
  return (
    <article className="panel request" aria-labelledby={heading}>
      <header>
        <Icon name={HEADINGS[kind].icon} />
        <h2 id={heading}>
          {HEADINGS[kind][isPending ? "pending" : "ended"]}{" "}
          <a className="id" href={`#/history/${id}`} title="Its timeline">
            {shortId}
          </a>
        </h2>
        {isPending ? <Countdown until={expiresAt} /> : <StatusBadge status={status} />}
      </header>
      <div className={excess ? "content folded" : "content"}>
        <Content record={record} />
      </div>
      {excess && (
        <button type="button" onClick={() => setUnfolded(true)}>
          Show all {excess}
        </button>
      )}
      <Votes record={record} />
      {isPending ? <AnswerBar record={record} isWhole={!excess} /> : <Outcome record={record} />}
      <Deliveries record={record} />
    </article>
  );
}
