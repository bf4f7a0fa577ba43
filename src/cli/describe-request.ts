import { visible, visibleLine } from "../base/visible.ts";
import { summarizeChange } from "../model/changes.ts";
import { describeAnswer, numbered, numberedOptions, type QuestionAnswer, questionsOf } from "../model/question.ts";
import type { ApprovalRequest } from "../model/request.ts";
import type { Entry } from "../model/request-entries.ts";

/** Each line starts with a bar, so that the text cannot imitate a line of ours. */
const bars = (text: string): string => `  │ ${visible(text).replaceAll("\n", "\n  │ ")}`;

const barred = ([label, text]: Entry): string[] => (text ? [`${label}:`, bars(text)] : []);

/** Options have the numbers that a card gives them, and that `approvals answer` takes. */
function questionLines(request: ApprovalRequest): string[] {
  const questions = questionsOf(request);
  const options = numberedOptions(questions);
  return questions.flatMap(({ text, options: own, multiple, freeText }, index) => {
    const ways = [own.length > 0 && (multiple ? "one or more" : "one"), freeText && "your own words"].filter(Boolean);
    return [
      ...barred([`${numbered("Question", index, questions.length)} (${ways.join(", or ")})`, text]),
      ...options
        .filter(({ question }) => question === index)
        .map(({ number, label, description }) =>
          visibleLine(`  ${number}. ${label}${description ? ` — ${description}` : ""}`),
        ),
    ];
  });
}

/** What the request would do or asks, whole. */
export function requestLines(request: ApprovalRequest): string[] {
  if (request.kind === "exec") return barred(["Command", request.command]);
  const { title, description, detail, changes = [] } = request;
  return [
    ...barred(["Title", title]),
    ...barred(["Description", description]),
    ...changes.flatMap((change) => [
      `${summarizeChange(change).label}: ${visibleLine(change.path)}`,
      ...(change.diff ? [bars(change.diff.replace(/\n$/, ""))] : []),
    ]),
    ...barred(["Detail", detail]),
    ...questionLines(request),
  ];
}

export function answerEntries(answers: readonly QuestionAnswer[]): Entry[] {
  return answers.map((answer, index) => [numbered("Answer", index, answers.length), describeAnswer(answer)]);
}
