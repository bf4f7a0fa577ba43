import { visibleLine } from "../../base/visible.ts";
import type { CompanionAnswer } from "../../client/companion.ts";
import { readTypedAnswer } from "../../core/approvals/typed-answer.ts";
import { LABELS } from "../../core/cards/wording.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { projectNamedBy } from "../../model/grant-entries.ts";
import { isQuestion, questionsOf } from "../../model/question.ts";
import type { GrantScope } from "../../model/terms.ts";
import { describeRecord } from "../describe.ts";

/** What one key does to a request. */
export interface Choice {
  key: string;
  label: string;
  answer: CompanionAnswer;
  /** What is asked for before the answer is sent. */
  needs?: "confirmation" | "reason" | "answers";
}

const GRANT_KEYS: Readonly<Record<GrantScope, string>> = { session: "s", project: "p" };
const ONCE = { decision: "allow-once" } as const;

function allowsOf({ request, allowedDecisions, grants = [] }: ApprovalRecord): Choice[] {
  if (isQuestion(request)) return [{ key: "Enter", label: "Answer", answer: ONCE, needs: "answers" }];
  const allows: Choice[] = [
    { key: "y", label: LABELS["allow-once"], answer: ONCE },
    { key: "a", label: LABELS["allow-always"], answer: { decision: "allow-always" }, needs: "confirmation" },
    ...grants.map(
      ({ id }): Choice => ({
        key: GRANT_KEYS[id],
        label: `Grant for the ${id}`,
        answer: { ...ONCE, grant: id },
        needs: "confirmation",
      }),
    ),
  ];
  return allows.filter(({ answer }) => allowedDecisions.includes(answer.decision));
}

export function choicesFor(record: ApprovalRecord): Choice[] {
  return [
    ...allowsOf(record),
    { key: "n", label: LABELS.deny, answer: { decision: "deny" } },
    { key: "r", label: "Deny with a reason", answer: { decision: "deny" }, needs: "reason" },
  ];
}

/** The choice's answer, with the text that was typed for it. */
export function answerOf(
  { answer, needs }: Choice,
  { request }: ApprovalRecord,
  text: string,
): CompanionAnswer | { problem: string } {
  if (needs !== "answers") return needs === "reason" ? { ...answer, reason: text } : answer;
  const read = readTypedAnswer(questionsOf(request), text);
  return "problem" in read ? read : { ...answer, ...read };
}

/** What must be read before an allow: the text of `approvals show`, less the status line and all else that changes. */
export function textToRead(record: ApprovalRecord): string {
  const shown = describeRecord({ ...record, votes: [], deliveries: [], grants: [] });
  const offers = (record.grants ?? []).map(({ id, label }) =>
    visibleLine(`Grant for the ${id}: ${label}${id === "project" ? ` (${projectNamedBy(record.request)})` : ""}`),
  );
  return [shown.slice(shown.indexOf("\n") + 1), ...offers].join("\n");
}
