import { type ReactNode, useId, useMemo, useState } from "react";
import type { ApprovalRecord } from "../../model/api.ts";
import { headlineOf, isGrave } from "../../model/headline.ts";
import { isQuestion, questionsOf } from "../../model/question.ts";
import { whyOf } from "../../model/why.ts";
import { Badge } from "../parts/badge.tsx";
import { Effects } from "../parts/effects.tsx";
import { Icon } from "../parts/icon.tsx";
import { Countdown } from "../parts/time.tsx";
import { AnswerBar } from "./answer-bar.tsx";
import { Content, foldedSizeOf } from "./content.tsx";
import { StatusBadge } from "./outcome.tsx";
import { Questions } from "./questions.tsx";
import { Votes } from "./votes.tsx";

const ICONS = { exec: "terminal", plugin: "tool" } as const;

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
  const { id, shortId, kind, status, expiresAt, effects = [] } = record;
  const isPending = status === "pending";
  // Every event brings a new copy of the request, which never changes and may be large.
  const [first] = useState(record);
  const { request } = first;
  const wasPending = first.status === "pending";
  const { headline, why, foldedSize } = useMemo(
    () => ({
      headline: headlineOf(first, { ended: first.status !== "pending" }),
      why: first.coveredBy?.length ? undefined : whyOf(first),
      foldedSize: foldedSizeOf(first.request),
    }),
    [first],
  );
  const [isUnfolded, setUnfolded] = useState(false);
  const isFullyShown = !foldedSize || isUnfolded;
  const isCritical = request.kind === "plugin" && request.severity === "critical";
  const heading = useId();
  const classes = ["panel request", isGrave(first) && "grave", wasPending && (isGone || !isPending) && "ended"];
  return (
    <article className={classes.filter(Boolean).join(" ")} aria-labelledby={heading} data-id={id}>
      <header>
        <Icon name={isQuestion(request) ? "chat" : ICONS[kind]} />
        <h2 id={heading}>
          {isCritical && (
            <Badge tone="bad">
              <Icon name="alert" />
              Critical
            </Badge>
          )}{" "}
          <span className="headline">{headline}</span>{" "}
          <a className="id" href={`#/history/${id}`} title="Its timeline">
            {shortId}
          </a>
        </h2>
        <div className="state">
          {isPending ? !isGone && <Countdown until={expiresAt} /> : <StatusBadge record={record} />}
        </div>
      </header>
      <Content id={id} request={request} isFolded={!isFullyShown} />
      {foldedSize && (
        <button type="button" className="unfold" aria-disabled={isUnfolded} onClick={() => setUnfolded(true)}>
          {isUnfolded ? "Showing" : "Show"} all {foldedSize}
        </button>
      )}
      {(isGrave(first) || !isQuestion(request)) && <Effects causes={effects} />}
      {why && (
        <p className="why">
          <span className="muted">Why it asks:</span> {why}
        </p>
      )}
      <Votes record={record} />
      {wasPending ? (
        <AnswerBar record={record} isFullyShown={isFullyShown} isGone={isGone} />
      ) : (
        <Questions questions={questionsOf(request)} answers={record.answers ?? []} />
      )}
      {children}
    </article>
  );
}
