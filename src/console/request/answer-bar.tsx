import { type MouseEvent, type ReactNode, useState } from "react";
import { LABELS } from "../../core/cards/wording.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { ruleAdmits } from "../../model/approval.ts";
import type { QuestionAnswer } from "../../model/question.ts";
import type { Decision } from "../../model/terms.ts";
import type { SessionView } from "../../server/console/protocol.ts";
import { useSession } from "../data/session.ts";
import { useIsNew } from "../data/use-is-new.ts";
import { type Answer, sendAnswer, useAttempt } from "./answer.ts";
import { GrantOffers } from "./grant-offers.tsx";
import { noticeOf } from "./notice.ts";
import { missingFrom, Questions } from "./questions.tsx";
import { MAX_REASON_LENGTH, ReasonForm } from "./reason-form.tsx";
import { awaitsSource, ownVote } from "./status.ts";

const STYLES: Readonly<Record<Decision, string>> = { "allow-once": "primary", "allow-always": "", deny: "danger" };

/** The decisions that this session may still give, and why any are missing. The server checks each answer too. */
function choicesFor(record: ApprovalRecord, session: SessionView): { decisions: Decision[]; note?: string } {
  const { status, rule, allowedDecisions } = record;
  if (status !== "pending" || awaitsSource(record)) return { decisions: [] };
  if (!session.mayDecide) return { decisions: [], note: "This token can read, but not answer." };

  const admitted = allowedDecisions.filter((decision) => ruleAdmits(rule, session.person, decision));
  const vote = ownVote(record, session);
  if (vote) return { decisions: admitted.filter((each) => each !== "allow-always" && each !== vote.decision) };
  if (admitted.length === allowedDecisions.length) return { decisions: admitted };
  const note = session.person
    ? `The rule ${rule?.name} does not list ${session.person}.`
    : `The rule ${rule?.name} counts people, and token:${session.name} is not listed under one.`;
  return { decisions: admitted, note };
}

interface AnswerBarProps {
  record: ApprovalRecord;
  /** None of the request is folded away. */
  isFullyShown: boolean;
  /** It is no longer pending, but how it ended is not known yet. */
  isGone: boolean;
}

/** Every button keeps its place whatever happens, and the notice has a space of its own. */
export function AnswerBar({ record, isFullyShown, isGone }: AnswerBarProps): ReactNode {
  const session = useSession();
  const attempt = useAttempt(record.id);
  const isNew = useIsNew();
  const [isExplaining, setExplaining] = useState(false);
  const [reason, setReason] = useState("");
  const [draft, setDraft] = useState<QuestionAnswer[]>([]);
  const questions = record.request.kind === "plugin" ? record.request.questions : undefined;
  const missing = questions && missingFrom(questions, draft);
  const { decisions, note } = isGone ? { decisions: [], note: "No longer pending." } : choicesFor(record, session);
  const isOpen = decisions.length > 0;
  const isSending = attempt?.state === "sending";
  const isUnread = (decision: Decision): boolean => !isFullyShown && decision !== "deny";
  const isOverlong = (decision: Decision): boolean =>
    decision === "deny" && isExplaining && reason.length > MAX_REASON_LENGTH;
  const unread = `Show all of it before you ${questions ? "answer" : "allow"} it.`;
  const hint = note ?? (decisions.some(isUnread) ? unread : (missing ?? ""));
  const [text, tone] = (!isGone && noticeOf(record, attempt, session)) || [hint, "plain"];

  const mayGive = (decision: Decision): boolean =>
    decisions.includes(decision) && !isUnread(decision) && !isOverlong(decision) && (decision === "deny" || !missing);

  const send = (answer: Answer): void => {
    const answers = questions && draft.map(({ selected, text }) => ({ selected, text: text?.trim() || undefined }));
    const details = answer.decision === "deny" ? { reason: isExplaining ? reason : undefined } : { answers };
    void sendAnswer(record.id, { ...answer, ...details });
  };
  const press = (answer: Answer, { detail: clicks }: MouseEvent): void => {
    // A key press has a click count of 0. It goes to the focused button, so it cannot hit the wrong one.
    if (!isNew || clicks === 0) send(answer);
  };

  return (
    <>
      {questions && (
        <Questions
          questions={questions}
          answers={record.status === "pending" ? (ownVote(record, session)?.answers ?? draft) : (record.answers ?? [])}
          onChange={decisions.includes("allow-once") ? setDraft : undefined}
        />
      )}
      <div className={isOpen ? "answer" : "answer closed"}>
        {session.mayDecide && (
          <div className="buttons" aria-busy={isSending}>
            {record.allowedDecisions.map((decision) => (
              <button
                key={decision}
                type="button"
                className={STYLES[decision]}
                disabled={!mayGive(decision)}
                aria-disabled={isNew || isSending}
                onClick={(event) => press({ decision }, event)}
              >
                {questions && decision !== "deny" ? "Send answer" : LABELS[decision]}
              </button>
            ))}
            <button
              type="button"
              className="quiet"
              aria-expanded={isExplaining}
              onClick={() => setExplaining(!isExplaining)}
            >
              Deny with a reason…
            </button>
          </div>
        )}
        {session.mayDecide && (
          <GrantOffers
            record={record}
            mayAllow={mayGive("allow-once")}
            isDimmed={isNew || isSending}
            onPress={({ id }, event) => press({ decision: "allow-once", grant: id }, event)}
          />
        )}
        <div className="notice" role="status">
          <p className={tone}>{text}</p>
        </div>
      </div>
      {isExplaining && (
        <ReasonForm reason={reason} isOpen={isOpen} onChange={setReason} onDeny={() => send({ decision: "deny" })} />
      )}
    </>
  );
}
