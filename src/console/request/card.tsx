import { type ReactNode, useId, useState } from "react";
import type { ApprovalRecord } from "../../model/api.ts";
import { Badge } from "../parts/badge.tsx";
import { Effects } from "../parts/effects.tsx";
import { Icon } from "../parts/icon.tsx";
import { Countdown } from "../parts/time.tsx";
import { AnswerBar } from "./answer-bar.tsx";
import { Content, foldedSizeOf } from "./content.tsx";
import { StatusBadge } from "./outcome.tsx";
import { Votes } from "./votes.tsx";

const HEADINGS = {
  exec: { icon: "terminal", pending: "Run this command?", ended: "Command" },
  plugin: { icon: "tool", pending: "Allow this tool?", ended: "Tool call" },
} as const;

interface RequestCardProps {
  record: ApprovalRecord;
  /** It is no longer pending, but how it ended is not known yet. */
  isGone?: boolean;
  /** Shown below the buttons. */
  children: ReactNode;
}

/**
 * The buttons come after the text, and no part scrolls separately, so a person passes all of the text to reach them.
 * No change to the record may change the card's height: the buttons below it would move under someone's finger.
 */
export function RequestCard({ record, isGone = false, children }: RequestCardProps): ReactNode {
  const { id, shortId, kind, status, expiresAt, request, effects = [] } = record;
  const isPending = status === "pending";
  const [wasPending] = useState(isPending);
  const [isUnfolded, setUnfolded] = useState(false);
  const foldedSize = foldedSizeOf(request);
  const isFullyShown = !foldedSize || isUnfolded;
  const isCritical = request.kind === "plugin" && request.severity === "critical";
  const heading = useId();
  const classes = ["panel request", isCritical && "critical", wasPending && (isGone || !isPending) && "ended"];
  return (
    <article className={classes.filter(Boolean).join(" ")} aria-labelledby={heading} data-id={id}>
      <header>
        <Icon name={HEADINGS[kind].icon} />
        <h2 id={heading}>
          {isCritical && (
            <Badge tone="bad">
              <Icon name="alert" />
              Critical
            </Badge>
          )}{" "}
          {HEADINGS[kind][wasPending ? "pending" : "ended"]}{" "}
          <a className="id" href={`#/history/${id}`} title="Its timeline">
            {shortId}
          </a>
        </h2>
        <div className="state">
          {isPending ? !isGone && <Countdown until={expiresAt} /> : <StatusBadge status={status} />}
        </div>
      </header>
      <div className={isFullyShown ? "content" : "content folded"}>
        <Content record={record} />
      </div>
      {foldedSize && (
        <button type="button" className="unfold" aria-disabled={isUnfolded} onClick={() => setUnfolded(true)}>
          {isUnfolded ? "Showing" : "Show"} all {foldedSize}
        </button>
      )}
      <Effects causes={effects} />
      <Votes record={record} />
      {wasPending && <AnswerBar record={record} isFullyShown={isFullyShown} isGone={isGone} />}
      {children}
    </article>
  );
}
