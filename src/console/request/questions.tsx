import { type ReactNode, useId } from "react";
import { visible } from "../../base/visible.ts";
import type { Question, QuestionAnswer } from "../../model/question.ts";
import { VisibleText } from "../parts/visible-text.tsx";

const MAX_TEXT_LENGTH = 4096;
const BLANK: QuestionAnswer = { selected: [] };

const isOverlong = ({ text = "" }: QuestionAnswer): boolean => text.length > MAX_TEXT_LENGTH;

/** What must be done before these answers can be sent, if anything. */
export function missingFrom(questions: Question[], answers: QuestionAnswer[]): string | undefined {
  if (answers.some(isOverlong)) return `An answer may have up to ${MAX_TEXT_LENGTH.toLocaleString()} characters.`;
  const open = questions.findIndex((_, index) => !answers[index]?.selected.length && !answers[index]?.text?.trim());
  if (open < 0) return undefined;
  return questions.length > 1 ? `Question ${open + 1} needs an answer.` : "The question needs an answer.";
}

function hintFor({ options, multiple, freeText }: Question): string | undefined {
  if (options.length === 0) return undefined;
  return `Choose ${multiple ? "one or more" : "one"}${freeText ? ", or write your own" : ""}.`;
}

interface QuestionProps {
  question: Question;
  /** Such as "2 of 3". */
  place: string | undefined;
  answer: QuestionAnswer;
  /** Undefined if the answer cannot be changed. */
  onChange: ((answer: QuestionAnswer) => void) | undefined;
}

function QuestionFields({ question, place, answer, onChange }: QuestionProps): ReactNode {
  const id = useId();
  const { options, multiple, freeText } = question;
  const { selected, text = "" } = answer;
  const hint = hintFor(question);
  const toggle = (label: string): void => {
    const labels = options.map((option) => option.label);
    const chosen = multiple ? labels.filter((each) => selected.includes(each) !== (each === label)) : [label];
    onChange?.({ ...answer, selected: chosen });
  };
  return (
    <fieldset className="question" aria-describedby={hint && `${id}-hint`}>
      <legend className="title lines">
        {place && <span className="muted">{place}: </span>}
        <VisibleText text={question.text} multiline />
      </legend>
      {hint && <small id={`${id}-hint`}>{hint}</small>}
      {options.map(({ label, description }) => (
        <label key={label} className="option">
          <input
            type={multiple ? "checkbox" : "radio"}
            name={id}
            checked={selected.includes(label)}
            disabled={!onChange}
            onChange={() => toggle(label)}
          />
          <span className="lines">
            <VisibleText text={label} />
            {description && (
              <small>
                <VisibleText text={description} multiline />
              </small>
            )}
          </span>
        </label>
      ))}
      {/* A radio button cannot be unchecked, so this is the way back to words alone. */}
      {freeText && !multiple && options.length > 0 && (
        <label className="option">
          <input
            type="radio"
            name={id}
            checked={selected.length === 0 && answer.text !== undefined}
            disabled={!onChange}
            onChange={() => onChange?.({ selected: [], text })}
          />
          <span className="muted">None of these</span>
        </label>
      )}
      {freeText && (
        <div className="field reason">
          <label htmlFor={id}>In your own words</label>
          <textarea
            id={id}
            rows={2}
            value={onChange ? text : visible(text)}
            readOnly={!onChange}
            aria-invalid={isOverlong(answer)}
            onChange={({ target }) => onChange?.({ selected, text: target.value })}
          />
        </div>
      )}
    </fieldset>
  );
}

interface QuestionsProps {
  questions: Question[];
  answers: QuestionAnswer[];
  /** Without it the form is read-only. It keeps its size, so that nothing moves when the request ends. */
  onChange?: (answers: QuestionAnswer[]) => void;
}

export function Questions({ questions, answers, onChange }: QuestionsProps): ReactNode {
  const all = questions.map((_, index) => answers[index] ?? BLANK);
  return questions.map((question, index) => (
    <QuestionFields
      key={index}
      question={question}
      place={questions.length > 1 ? `${index + 1} of ${questions.length}` : undefined}
      answer={answers[index] ?? BLANK}
      onChange={onChange && ((answer) => onChange(all.with(index, answer)))}
    />
  ));
}
