import {
  answersFrom,
  type Checked,
  checkAnswers,
  type NumberedOption,
  nameOfQuestion,
  numberedOptions,
  type Question,
  type QuestionAnswer,
} from "../../model/question.ts";
import { ANSWER_CHARACTERS } from "../../model/request-schema.ts";

type Problem = { problem: string };

/** The options that one number or label could mean. */
interface Mention {
  byNumber?: NumberedOption;
  byLabel: NumberedOption[];
  /** A number written as in a list, such as `2.`, which a label may follow. */
  isBullet: boolean;
}

/** Removes what a phone changes or adds: letter case, curly quotes, long dashes, keycaps and a closing full stop. */
function fold(text: string): string {
  return text
    .replace(/(\d)\uFE0F?\u20E3/g, "#$1 ")
    .replaceAll("🔟", "#10 ")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[`\p{Default_Ignorable_Code_Point}]/gu, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/\s+/g, " ")
    .replace(/(?<=[^ .!。])[ .!。]+$/, "")
    .trim();
}

/** Each way to type a label, longest first. A closing remark such as "(Recommended)" may be left off. */
function spellings(options: readonly NumberedOption[]): [string, NumberedOption[]][] {
  const whole = Map.groupBy(options, ({ label }) => fold(label));
  const short = Map.groupBy(options, ({ label }) => fold(label).replace(/ \([^()]*\)$/, ""));
  const all = new Map([...short, ...whole]);
  for (const [spelling, found] of whole) {
    // Within one question, a whole label wins over a shortened one.
    const elsewhere = short.get(spelling)?.filter((each) => !found.some(({ question }) => question === each.question));
    all.set(spelling, [...found, ...(elsewhere ?? [])]);
  }
  return [...all].filter(([spelling]) => spelling).sort(([a], [b]) => b.length - a.length);
}

const NUMBER = /^(?:#|(?:option|number) ?)?(\d{1,3})([.):](?= |$))?/;
const SEPARATOR = /^(?: ?[,;&+、] ?| |$)(?:and )?/;

/** Undefined unless the text is nothing but numbers and labels of these options. */
function mentionsIn(text: string, options: readonly NumberedOption[]): Mention[] | undefined {
  const labels = spellings(options);
  const mentions: Mention[] = [];
  for (let rest = fold(text); rest; ) {
    const endsAt = (length: number): boolean => SEPARATOR.test(rest.slice(length));
    const [label = "", byLabel = []] = labels.find(([each]) => rest.startsWith(each) && endsAt(each.length)) ?? [];
    const [digits = "", number, bullet] = NUMBER.exec(rest) ?? [];
    const byNumber = endsAt(digits.length) ? options.find((option) => option.number === Number(number)) : undefined;
    const length = Math.max(label.length, byNumber ? digits.length : 0);
    if (length === 0) return undefined;

    const isNumber = byNumber && digits.length === length;
    const isLabel = label.length === length;
    mentions.push({ ...(isNumber && { byNumber }), byLabel: isLabel ? byLabel : [], isBullet: !!isNumber && !!bullet });
    rest = rest.slice(length).replace(SEPARATOR, "");
  }
  return mentions.length > 0 ? mentions : undefined;
}

/** The option numbers that the mentions mean. A label that several questions share goes by its place in the list. */
function numbersOf(mentions: readonly Mention[], questionCount: number): number[] | Problem {
  const numbers: number[] = [];
  for (const [place, { byNumber, byLabel }] of mentions.entries()) {
    const inPlace = mentions.length === questionCount ? byLabel.filter(({ question }) => question === place) : [];
    const labelled = inPlace.length > 0 ? inPlace : byLabel;
    const meant = [...new Set([byNumber ?? [], labelled].flat().map(({ number }) => number))];
    if (meant.length > 1) {
      const mark = labelled.some(({ label }) => label.startsWith("#")) ? "option " : "#";
      return { problem: `That could mean option ${meant.join(" or ")}. Type ${mark}${meant.join(` or ${mark}`)}.` };
    }
    if (!byNumber && mentions[place - 1]?.isBullet && numbers.at(-1) !== meant[0])
      return { problem: `Option ${numbers.at(-1)} has another label. Type only the numbers, or only the labels.` };
    numbers.push(...meant);
  }
  return numbers;
}

const QUOTED = /^["“„«](.*)["”“»]\.?$/s;
const BEFORE_REMARK = /[,:;.] | [-–—] |\n/g;
/** Enough to get past a list of every option of a question. */
const REMARK_TRIES = 40;

/** Why this text is probably a slip, and not the person's own words. */
function doubtAbout(text: string, options: readonly NumberedOption[]): string | undefined {
  if (/^<[a-z ]+>$/.test(text)) return "Put your answer in place of the part in < >.";
  if (/^[/!][a-z]+(?:\s|$)/i.test(text)) return "That looks like a command. If it is your answer, put it in quotes.";
  if (options.length > 0 && /^[#\d\s,.;&+/-]+$/.test(fold(text).replace(/\b(?:and|or|option)\b/g, "")))
    return `${whichNumbers(options)} If it is an answer in your own words, put it in quotes.`;
  return undefined;
}

function whichNumbers(options: readonly NumberedOption[]): string {
  const [first, last] = [options[0]?.number, options.at(-1)?.number];
  return `That is not an option. Type its label, or ${first === last ? first : `a number from ${first} to ${last}`}.`;
}

/** Reads the text as the answer to one question: its options, the person's own words, or options and then a remark. */
function readOne(questions: readonly Question[], index: number, text: string): QuestionAnswer | Problem {
  const options = numberedOptions(questions).filter(({ question }) => question === index);
  const choose = (mentions: Mention[], remark?: string): QuestionAnswer | Problem => {
    const numbers = numbersOf(mentions, 0);
    return "problem" in numbers
      ? numbers
      : { selected: answersFrom(questions, numbers)[index]?.selected ?? [], text: remark };
  };
  const mentions = mentionsIn(text, options);
  if (mentions) return choose(mentions);

  const [, quoted] = QUOTED.exec(text) ?? [];
  const byLabel = options.filter(({ label }) => quoted !== undefined && fold(label) === fold(quoted));
  if (byLabel.length > 0) return choose([{ byLabel, isBullet: false }]);
  const { freeText } = questions[index] ?? {};
  if (quoted !== undefined && freeText) return { selected: [], text: quoted };

  const doubt = freeText && doubtAbout(text, options);
  if (doubt) return { problem: doubt };
  for (const cut of [...text.matchAll(BEFORE_REMARK)].slice(0, REMARK_TRIES).reverse()) {
    const leading = mentionsIn(text.slice(0, cut.index), options);
    if (leading) return choose(leading, text.slice(cut.index + cut[0].length));
  }
  return freeText ? { selected: [], text } : { problem: whichNumbers(options) };
}

/** One piece for each question, if the text is divided in that way. */
function piecesOf(text: string, count: number): string[] | undefined {
  if (count === 1) return [text];
  return [/\n/, /[;；]/]
    .map((divider) => text.split(divider).flatMap((piece) => piece.trim() || []))
    .find((pieces) => pieces.length === count);
}

function readPieces(questions: readonly Question[], pieces: readonly string[]): Checked {
  const answers: QuestionAnswer[] = [];
  for (const [index, piece] of pieces.entries()) {
    const read = readOne(questions, index, piece);
    if ("problem" in read)
      return questions.length === 1 ? read : { problem: `${nameOfQuestion(questions, index)}: ${read.problem}` };
    answers.push(read);
  }
  return checkAnswers(questions, answers);
}

/** Reads a reply to a question's card, or what follows the id in `/answer`. It never guesses between two options. */
export function readTypedAnswer(questions: readonly Question[], typed: string): Checked {
  const text = typed.trim();
  if (text.length > ANSWER_CHARACTERS) return { problem: `An answer may have ${ANSWER_CHARACTERS} characters.` };
  if (!text) return checkAnswers(questions, answersFrom(questions, []));

  const pieces = piecesOf(text, questions.length);
  const byPiece = pieces && readPieces(questions, pieces);
  if (byPiece && ("answers" in byPiece || questions.length === 1)) return byPiece;

  const mentions = mentionsIn(text, numberedOptions(questions));
  if (!mentions) {
    const problem = `Give all ${questions.length} answers in order, each on its own line or with ; between them.`;
    return byPiece ?? { problem };
  }
  const numbers = numbersOf(mentions, questions.length);
  const asList = "problem" in numbers ? numbers : checkAnswers(questions, answersFrom(questions, numbers));
  return "answers" in asList ? asList : (byPiece ?? asList);
}

/** Whether the text opens with a whole line, or a whole answer, of nothing but options, such as the label "No". */
export function opensWithOptions(questions: readonly Question[], typed: string): boolean {
  const text = typed.trim().slice(0, ANSWER_CHARACTERS);
  const [first = text] = piecesOf(text, questions.length) ?? [];
  return [text, first].some((each) => mentionsIn(each, numberedOptions(questions)));
}
