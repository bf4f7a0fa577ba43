import { type ReactNode, useRef, useState } from "react";
import { ruleAdmits } from "../../access/approvers.ts";
import { LABELS } from "../../cards/wording.ts";
import type { ApprovalRecord, Decision } from "../../client/api.ts";
import type { SessionView } from "../../server/console/protocol.ts";
import { useSession } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
import { sendAnswer } from "./answer.ts";
import { ReasonForm } from "./reason-form.tsx";
import { awaitsSource, ownVote } from "./standing.ts";
import { useSteady } from "./use-steady.ts";

const STYLES: Readonly<Record<Decision, string>> = { "allow-once": "primary", "allow-always": "", deny: "danger" };

/** What this session can still say, and why that is not everything. The server judges again. */
function choicesFor(record: ApprovalRecord, session: SessionView): { decisions: Decision[]; note?: string } {
  const { rule, allowedDecisions } = record;
  if (awaitsSource(record)) return { decisions: [], note: "Answered. Waiting for the gateway to confirm." };
  if (!session.mayDecide) return { decisions: [], note: "This token can read, but not answer." };

  const admitted = allowedDecisions.filter((decision) => ruleAdmits(rule, session.person, decision));
  const vote = ownVote(record, session);
  if (vote) {
    const weaker = admitted.filter((decision) => decision !== "allow-always" && decision !== vote.decision);
    return { decisions: weaker, note: "Your answer is counted. It now needs someone else." };
  }
  if (admitted.length === allowedDecisions.length) return { decisions: admitted };
  const note = session.person
    ? `The rule ${rule?.name} does not list ${session.person}.`
    : `The rule ${rule?.name} counts people, and token:${session.name} is not listed under one.`;
  return { decisions: admitted, note };
}

export function AnswerBar({ record, isWhole }: { record: ApprovalRecord; isWhole: boolean }): ReactNode {
  const session = useSession();
  const bar = useRef<HTMLDivElement>(null);
  const { isBusy, run } = useAction();
  const [isExplaining, setExplaining] = useState(false);
  const [reason, setReason] = useState("");
  const { decisions, note } = choicesFor(record, session);
  const isSteady = useSteady(bar, decisions.join());
  const send = (decision: Decision): void => {
    const answer = decision === "deny" && isExplaining ? { decision, reason } : { decision };
    run(() => sendAnswer(record, answer, session));
  };
  const isUnread = (decision: Decision): boolean => !isWhole && decision !== "deny";
  const remark = note ?? (decisions.some(isUnread) && "Show all of it before you allow it.");

  return (
    <div ref={bar} className="answer" aria-busy={isBusy}>
      {decisions.length > 0 && (
        <div className="buttons">
          {decisions.map((decision) => (
            <button
              key={decision}
              type="button"
              className={STYLES[decision]}
              disabled={isUnread(decision)}
              aria-disabled={!isSteady || isBusy}
              onClick={() => isSteady && send(decision)}
            >
              {LABELS[decision]}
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
      {isExplaining && decisions.length > 0 && (
        <ReasonForm reason={reason} onChange={setReason} onDeny={() => send("deny")} />
      )}
      {remark && <p className="muted">{remark}</p>}
    </div>
  );
}
