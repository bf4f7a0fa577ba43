import type { ApprovalRequest } from "./request.ts";

export interface Option {
  label: string;
  description?: string;
}

/** Something that an agent wants a person to choose, rather than to allow. */
export interface Question {
  text: string;
  options: Option[];
  /** Whether more than one option may be chosen. */
  multiple?: boolean;
  /** Whether the person may answer in their own words. */
  freeText?: boolean;
}

/** The answer to one question. It has a label, a text, or both. */
export interface QuestionAnswer {
  /** The labels of the chosen options, in the options' order. */
  selected: string[];
  text?: string;
}

/** Answers that fit their questions, or why there are none. `problem` holds no text of the requester's or the person's. */
export type Checked = { answers: QuestionAnswer[] } | { problem: string };

/** An option, with the number that cards show for it and the index of its question. */
export interface NumberedOption extends Option {
  number: number;
  question: number;
}

/** Empty unless the request is a question. */
export function questionsOf(request: ApprovalRequest): Question[] {
  return (request.kind === "plugin" && request.questions) || [];
}

export const isQuestion = (request: ApprovalRequest): boolean => questionsOf(request).length > 0;

/** Options are numbered from 1 straight through all the questions, so that a number means one thing on a card. */
export function numberedOptions(questions: readonly Question[]): NumberedOption[] {
  return questions
    .flatMap(({ options }, question) => options.map((option) => ({ ...option, question })))
    .map((option, index) => ({ ...option, number: index + 1 }));
}

/** Whether one option is a whole answer. */
export function takesOneChoice(questions: readonly Question[]): boolean {
  return questions.length === 1 && !questions[0]?.multiple;
}

/** The answers that these option numbers amount to. They may be incomplete. */
export function answersFrom(questions: readonly Question[], numbers: readonly number[]): QuestionAnswer[] {
  const chosen = numberedOptions(questions).filter(({ number }) => numbers.includes(number));
  return questions.map((_, index) => ({
    selected: chosen.filter(({ question }) => question === index).map(({ label }) => label),
  }));
}

export function nameOfQuestion(questions: readonly Question[], index: number): string {
  return questions.length === 1 ? "The question" : `Question ${index + 1}`;
}

function faultIn({ options, multiple, freeText }: Question, { selected, text }: QuestionAnswer): string | undefined {
  if (selected.some((label) => !options.some((option) => option.label === label)))
    return "has no option with that label";
  if (text && !freeText) return "takes only its options, and no words of your own";
  if (new Set(selected).size > 1 && !multiple) return "takes only one option";
  return selected.length === 0 && !text ? "has no answer yet" : undefined;
}

/** Gives the answers in one form, so that two people's can be compared: labels in the options' order, text trimmed. */
export function checkAnswers(questions: readonly Question[], given: readonly QuestionAnswer[]): Checked {
  if (given.length !== questions.length)
    return { problem: `It takes one answer for each question: ${questions.length}, not ${given.length}.` };

  const answers: QuestionAnswer[] = [];
  for (const [index, question] of questions.entries()) {
    const { selected = [], text: untrimmed } = given[index] ?? {};
    const text = untrimmed?.trim();
    const fault = faultIn(question, { selected, text });
    if (fault) return { problem: `${nameOfQuestion(questions, index)} ${fault}.` };
    const labels = question.options.map(({ label }) => label);
    answers.push({ selected: labels.filter((label) => selected.includes(label)), ...(text && { text }) });
  }
  return { answers };
}

/** The most votes that agree. On a question, votes agree only if they give the same answers. */
export function agreeing(votes: readonly { answers?: QuestionAnswer[] | undefined }[]): number {
  const alike = Map.groupBy(votes, ({ answers }) =>
    JSON.stringify(answers?.map(({ selected, text }) => [selected, text])),
  );
  return Math.max(0, ...Array.from(alike.values(), ({ length }) => length));
}

/** One answer on one line, neither masked nor escaped. */
export function describeAnswer({ selected, text }: QuestionAnswer): string {
  return [...selected, ...(text ? [`“${text}”`] : [])].join(", ");
}

/** Such as "Answer 2", or "Answer" if there is only one. */
export const numbered = (word: string, index: number, count: number): string =>
  count > 1 ? `${word} ${index + 1}` : word;
