import * as fc from "fast-check";
import { expect, test } from "vitest";
import { withPress } from "../../src/core/approvals/drafts.ts";
import { readTypedAnswer } from "../../src/core/approvals/typed-answer.ts";
import { parseDenial } from "../../src/core/chat/card-reply.ts";
import { parseCommand } from "../../src/core/chat/command.ts";
import { answersFrom, checkAnswers, numberedOptions } from "../../src/model/question.ts";
import { CHECKS, chose, DATABASE, MIGRATE, question } from "./samples.ts";

const OPEN = { ...DATABASE, freeText: true };
const WORKERS = question("How many workers?", ["2", "4", "8"], { freeText: true });
const PORT = question("Which port?", [], { freeText: true });
const one = (...labels) => [question("Which?", labels)];
const words = (text, ...selected) => ({ selected, text });

test.each(["2", " 2. ", "2)", "#2", "Option 2", "2️⃣", "２", "sqlite", "SQLite!", "`SQLite`", "“SQLite”", "2. SQLite"])(
  "%j chooses the second option",
  (typed) => expect(readTypedAnswer([OPEN], typed)).toEqual({ answers: [chose("SQLite")] }),
);

test.each(["1 3", "3,1", "1, 3.", "1 and 3", "1 & 3", "1️⃣3️⃣", "Lint, and tests", "lint\n3", "1 1 3"])(
  "%j chooses two options",
  (typed) => expect(readTypedAnswer([CHECKS], typed)).toEqual({ answers: [chose("Lint", "Tests")] }),
);

test.each([
  ["postgres", one("Postgres (Recommended)", "Redis"), [chose("Postgres (Recommended)")]],
  ["node", one("Node (LTS)", "Node"), [chose("Node")]],
  ["c", one("C++", "C#", "C"), [chose("C")]],
  ["Don’t — ask", one("Do", "Don't - ask"), [chose("Don't - ask")]],
  ["A and B", one("A", "B", "A and B"), [chose("A and B")]],
  ["8", [WORKERS], [chose("8")]],
  ["#2", [WORKERS], [chose("4")]],
  ['"2"', [WORKERS], [chose("2")]],
  ['"16"', [WORKERS], [words("16")]],
  ["8080", [PORT], [words("8080")]],
  ["/srv/app", [PORT], [words("/srv/app")]],
  ["2 replicas of MySQL", [OPEN], [words("2 replicas of MySQL")]],
  ["2, but only in CI", [OPEN], [words("but only in CI", "SQLite")]],
  ["5 1", [DATABASE, MIGRATE], [chose("Postgres"), chose("No")]],
  ["redis; 4, 6", [DATABASE, CHECKS], [chose("Redis"), chose("Lint", "Tests")]],
  ["No, yes", [MIGRATE, MIGRATE], [chose("No"), chose("Yes")]],
  ["MySQL; or Maria\n\nyes", [OPEN, MIGRATE], [words("MySQL; or Maria"), chose("Yes")]],
  ["1; 8080", [OPEN, PORT], [chose("Postgres"), words("8080")]],
])("%j is read as it was meant", (typed, questions, answers) => {
  expect(readTypedAnswer(questions, typed)).toEqual({ answers });
});

test.each([
  ["", [DATABASE], "has no answer"],
  ["4", [DATABASE], "a number from 1 to 3"],
  ["MySQL", [DATABASE], "not an option"],
  ["1 2", [OPEN], "only one option"],
  ["2, but only in CI", [DATABASE], "no words of your own"],
  ["7", [OPEN], "put it in quotes"],
  ["1-3", [{ ...CHECKS, freeText: true }], "put it in quotes"],
  ["1 or 2", [OPEN], "put it in quotes"],
  ["<number>", [OPEN], "in place of"],
  ["/anwser 2", [OPEN], "looks like a command"],
  ["2", [WORKERS], "Type #2 or #1"],
  ["#2", one("#2", "#7"), "Type option 2 or option 1"],
  ["Id", one("id", "ID"), "Type #1 or #2"],
  ["2. Lint", [CHECKS], "Option 2 has another label"],
  ["1", [DATABASE, MIGRATE], "Question 2 has no answer"],
  [
    "1\n2",
    [OPEN, { ...MIGRATE, freeText: true }],
    "Question 2: That is not an option. Type its label, or a number from 4 to 5",
  ],
  ["yes", [MIGRATE, MIGRATE], "Type #1 or #3"],
  ["whatever", [OPEN, PORT], "each on its own line"],
  ["x".repeat(4097), [PORT], "4096 characters"],
])("case %#: an unclear answer is refused with its cause", (typed, questions, cause) => {
  expect(readTypedAnswer(questions, typed)).toEqual({ problem: expect.stringContaining(cause) });
});

test.each([
  ["no", undefined],
  ["No.", undefined],
  ["No, use staging", "use staging"],
  ["NO! Use staging.", "Use staging."],
  ["no — too risky", "too risky"],
  ["Deny: wrong\nbranch", "wrong\nbranch"],
  ["no --force here", "--force here"],
])("the reply %j denies", (typed, reason) => expect(parseDenial(typed)).toEqual({ reason }));

test.each([
  "nothing wrong",
  "now",
  "no-op, fine",
  "denying is silly",
  "yes",
  "I said no",
  "nö",
  "no2",
  '"No preference"',
])("the reply %j does not deny", (typed) => expect(parseDenial(typed)).toBeUndefined());

test.each([
  ["/deny abcd2345", { name: "approve", id: "abcd2345", decision: "deny" }],
  ["!Deny `abcd2345`, not today", { name: "approve", id: "abcd2345", decision: "deny", reason: "not today" }],
  ["/answer abcd2345: 1\n4", { name: "answer", id: "abcd2345", typed: "1\n4" }],
  ["/deny", { name: "incomplete", of: "deny" }],
  ["/deny abcd2345\n/deny efgh6789", { name: "incomplete", of: "deny" }],
  ["/approve abcd2345 once\n/deny efgh6789", { name: "malformed" }],
  ["/HELP", { name: "help" }],
  ["deny abcd2345", undefined],
])("%j is parsed", (typed, command) => expect(parseCommand(typed)).toEqual(command));

const SEEDED = { seed: 14, numRuns: 300 };
const labels = fc.constantFrom("Yes", "No", "yes", "1", "2", "#3", "A", "B", "A and B", "A, B", "Send", "é", "C (new)");
const questionSets = fc.array(
  fc
    .tuple(fc.uniqueArray(labels, { minLength: 1, maxLength: 4 }), fc.boolean(), fc.boolean())
    .map(([options, multiple, freeText]) => question("Which?", options, { multiple, freeText })),
  { minLength: 1, maxLength: 3 },
);

/** Questions, and the options of one complete answer to them. */
const answered = questionSets.chain((questions) => {
  const picks = questions.map(({ multiple }, index) =>
    fc.subarray(
      numberedOptions(questions).filter((option) => option.question === index),
      { minLength: 1, ...(!multiple && { maxLength: 1 }) },
    ),
  );
  return fc.tuple(fc.constant(questions), fc.tuple(...picks));
});

test("numbers marked as options always give exactly that answer", async () => {
  const separators = fc.constantFrom(" ", ", ", ",", " and ", "\n", "; ");
  const property = fc.property(answered, separators, ([questions, picks], separator) => {
    const numbers = picks.flat().map(({ number }) => number);
    const typed = numbers.map((number) => `option ${number}`).join(separator);
    expect(readTypedAnswer(questions, typed)).toEqual({ answers: answersFrom(questions, numbers) });
  });
  await fc.assert(property, SEEDED);
});

test("one bare number or label for each question gives that answer or a refusal, never another", async () => {
  const separators = fc.constantFrom("\n", "; ");
  const property = fc.property(answered, fc.boolean(), separators, ([questions, picks], byLabel, separator) => {
    const firsts = picks.map(([first]) => first);
    const typed = firsts.map(({ number, label }) => (byLabel ? label : number)).join(separator);
    const read = readTypedAnswer(questions, typed);
    if ("answers" in read) expect(read.answers).toEqual(firsts.map(({ label }) => chose(label)));
    else expect(read.problem).toMatch(/could mean|in quotes/);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 1500 });
});

test("whatever is typed gives valid answers, or a problem that repeats none of it", async () => {
  const piece = fc.oneof(
    labels,
    fc.constantFrom(" ", ", ", "\n", ";", '"', "3", "<@all>"),
    fc.string({ unit: "binary" }),
  );
  const property = fc.property(questionSets, fc.array(piece), (questions, pieces) => {
    const read = readTypedAnswer(questions, pieces.join(""));
    if ("answers" in read) expect(checkAnswers(questions, read.answers)).toEqual(read);
    else expect(read.problem).toMatch(/^[\w #.,:;<>]+$/);
  });
  await fc.assert(property, SEEDED);
});

test("a draft is what its presses made it, however many of them are replayed, and never has two of a single choice", async () => {
  const steps = fc.array(fc.record({ number: fc.integer({ min: 1, max: 13 }), replay: fc.nat() }), { maxLength: 30 });
  const property = fc.property(questionSets, steps, (questions, presses) => {
    let clean = { owner: "a", numbers: [], eventIds: [] };
    let noisy = clean;
    for (const [index, { number, replay }] of presses.entries()) {
      const wasChosen = clean.numbers.includes(number);
      clean = withPress(questions, clean, number, `${index}`);
      noisy = withPress(questions, noisy, number, `${index}`);
      const earlier = replay % (index + 1);
      noisy = withPress(questions, noisy, presses[earlier].number, `${earlier}`);

      expect(noisy).toEqual(clean);
      expect(clean.numbers.includes(number)).toBe(!wasChosen && number <= numberedOptions(questions).length);
      for (const [at, { selected }] of answersFrom(questions, clean.numbers).entries())
        expect(selected.length).toBeLessThanOrEqual(questions[at].multiple ? 4 : 1);
    }
  });
  await fc.assert(property, SEEDED);
});
