import { mask } from "../../base/mask.ts";
import { safeLine } from "../../base/safe-line.ts";
import { visible, visibleLine } from "../../base/visible.ts";
import type { Block } from "../../channel/index.ts";
import { type Approval, finalAnswerOf } from "../../model/approval.ts";
import {
  describeAnswer,
  numbered,
  numberedOptions,
  type Question,
  type QuestionAnswer,
  questionsOf,
} from "../../model/question.ts";
import type { ApprovalRequest } from "../../model/request.ts";
import { field, text } from "./blocks.ts";

function manner({ options, multiple, freeText }: Question): string {
  if (options.length === 0) return " (in your own words)";
  const ways = [multiple && "one or more", freeText && "or your own words"].filter(Boolean);
  return ways.length > 0 ? ` (${multiple ? "" : "one, "}${ways.join(", ")})` : "";
}

/** Each question with its numbered options, whole, masked and escaped. */
export function questionBlocks(request: ApprovalRequest): Block[] {
  const questions = questionsOf(request);
  const options = numberedOptions(questions);
  return questions.flatMap((question, index): Block[] => {
    const name = numbered("Question", index, questions.length) + manner(question);
    const asked = visible(mask(question.text));
    const heading: Block[] = /[\n\t]/.test(asked)
      ? [text(`${name}:`), { type: "code", text: asked }]
      : [field(name, asked)];
    const own = options
      .filter((option) => option.question === index)
      .map(({ number, label, description }) =>
        field(String(number), visibleLine(mask(description ? `${label} — ${description}` : label))),
      );
    return [...heading, ...own];
  });
}

function placeholder({ options, multiple }: Question): string {
  if (options.length === 0) return "<your words>";
  return multiple ? "<numbers>" : "<number>";
}

/** The command that answers it. It holds no real number, so that a copy sent unchanged chooses nothing. */
export function answerCommand({ shortId, request }: Approval, prefix = "/"): string {
  return `${prefix}answer ${shortId} ${questionsOf(request).map(placeholder).join("; ")}`;
}

export const typedAnswer = (approval: Approval, prefix: string): Block[] => [
  { type: "code", text: answerCommand(approval, prefix) },
];

/** One field for each question that has an answer, clipped to `length` in all. */
export function fieldsFor(word: string, answers: readonly QuestionAnswer[], length: number): Block[] {
  const each = Math.max(20, Math.floor(length / answers.length));
  return answers.flatMap((answer, index) => {
    const words = describeAnswer(answer);
    return words ? field(numbered(word, index, answers.length), safeLine(words, each)) : [];
  });
}

/** What was answered, if anything. */
export function answerFields(approval: Approval, length: number): Block[] {
  return fieldsFor("Answer", finalAnswerOf(approval)?.answers ?? [], length);
}
