import { type Actor, identityOf } from "../../model/actor.ts";
import type { Approval, Draft } from "../../model/approval.ts";
import {
  answersFrom,
  type Checked,
  checkAnswers,
  numberedOptions,
  type QuestionAnswer,
  questionsOf,
  takesOneChoice,
} from "../../model/question.ts";
import { updateApproval } from "../../store/approvals.ts";
import type { Transaction } from "../../store/transaction.ts";
import { withPress } from "./drafts.ts";
import { readTypedAnswer } from "./typed-answer.ts";

/** One of a card's further buttons, by its place in the list, and the chat event that reported the press. */
export interface Press {
  choice: number;
  eventId: string;
}

/** The forms in which a question is answered. */
export type Given = Press | { typed: string } | { answers?: QuestionAnswer[] };

/** What one answer says by itself. Undefined for a press that belongs to a draft. */
export function readGiven({ request }: Approval, given: Given): Checked | undefined {
  const questions = questionsOf(request);
  if ("typed" in given) return readTypedAnswer(questions, given.typed);
  if (!("choice" in given)) return checkAnswers(questions, given.answers ?? []);
  return takesOneChoice(questions) ? checkAnswers(questions, answersFrom(questions, [given.choice + 1])) : undefined;
}

/** Stores a press in the actor's draft. Send gives the draft as an answer, and any other press gives it as it stands. */
export async function pressInDraft(
  tx: Transaction,
  approval: Approval,
  actor: Actor,
  { choice, eventId }: Press,
): Promise<{ approval: Approval } & (Checked | { draft: QuestionAnswer[] })> {
  const questions = questionsOf(approval.request);
  const { drafts = [] } = approval;
  const owner = identityOf(actor);
  const before: Draft = drafts.find((each) => each.owner === owner) ?? { owner, numbers: [], eventIds: [] };
  const after = withPress(questions, before, choice + 1, eventId);
  const changed = { ...approval, drafts: [...drafts.filter((each) => each !== before), after] };
  // No card shows a draft, so this is not a revision.
  await updateApproval(tx.db, changed);

  const draft = answersFrom(questions, after.numbers);
  const isSend = choice === numberedOptions(questions).length && after !== before;
  return { approval: changed, ...(isSend ? checkAnswers(questions, draft) : { draft }) };
}
