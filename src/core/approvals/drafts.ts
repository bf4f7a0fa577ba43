import type { Draft } from "../../model/approval.ts";
import { numberedOptions, type Question } from "../../model/question.ts";

/** A platform repeats only its latest events. */
const PRESSES_KEPT = 100;

/**
 * The draft after a press of the option with this number, or of Send if no option has it. A second press of an option
 * takes it back, and in a single-choice question another option replaces it.
 */
export function withPress(questions: readonly Question[], draft: Draft, number: number, eventId: string): Draft {
  if (draft.eventIds.includes(eventId)) return draft;
  const eventIds = [...draft.eventIds, eventId].slice(-PRESSES_KEPT);
  const options = numberedOptions(questions);
  const pressed = options[number - 1];
  if (!pressed) return { ...draft, eventIds };
  if (draft.numbers.includes(number))
    return { ...draft, eventIds, numbers: draft.numbers.filter((each) => each !== number) };

  const staysBeside = (each: number): boolean =>
    questions[pressed.question]?.multiple || options[each - 1]?.question !== pressed.question;
  return { ...draft, eventIds, numbers: [...draft.numbers.filter(staysBeside), number] };
}
