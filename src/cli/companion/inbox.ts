import type { CompanionAnswer, CompanionClient } from "../../client/companion.ts";
import { ApiError, NotConnectedError, UnreachableError } from "../../client/errors.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { ANSWER_CHARACTERS } from "../../model/request-schema.ts";
import { describeOutcome } from "../describe.ts";
import { answerOf, type Choice, choicesFor, textToRead } from "./choices.ts";
import { type Input, isCharacter } from "./keyboard.ts";
import { Pager } from "./pager.ts";

/** Longer than a person takes to see that the screen has changed, and than a held key takes to repeat. */
export const QUIET_MS = 750;

const READ_FIRST = "Read to the end first. Page Down shows more.";
const PAGE_KEYS: Readonly<Record<string, 1 | -1>> = { PageDown: 1, PageUp: -1, " ": 1, b: -1 };

const outcomeOf = (record: ApprovalRecord): string => describeOutcome(record).replaceAll("\n", ". ");

function replyNotice(record: ApprovalRecord, { grant }: CompanionAnswer): string {
  if (record.status === "pending") return `Your answer is counted. ${outcomeOf(record)}`;
  return `${grant && !record.grant ? "No grant was made. " : ""}${outcomeOf(record)}`;
}

function failureNotice(error: Error): string {
  const isUnknown =
    error instanceof ApiError
      ? error.problem.status >= 500
      : error instanceof UnreachableError && !(error instanceof NotConnectedError);
  return `Your answer ${isUnknown ? "may not have been" : "was not"} recorded. ${error.message}`;
}

/** What is waiting, which request is open, and what each key does to it. It does no I/O but through `decide`. */
export class Inbox {
  /** By id, oldest first, so that a new request moves no other. */
  readonly pending = new Map<string, ApprovalRecord>();
  connection: { operator: string } | { problem: string } = { problem: "Connecting" };
  open: { record: ApprovalRecord; pager: Pager } | undefined;
  /** While there is one, the open request stays even if it ends, so that the rest of the typing goes nowhere else. */
  prompt: { choice: Choice; text: string } | undefined;
  notice = "";
  /** Until then no key answers. It is infinite until the open request has been drawn. */
  quietUntil = 0;
  #isSending = false;
  #endedByReply: string | undefined;
  readonly #decide: CompanionClient["decide"];
  readonly #now: () => number;

  constructor(decide: CompanionClient["decide"], now: () => number) {
    this.#decide = decide;
    this.#now = now;
  }

  get isQuiet(): boolean {
    return this.#isSending || this.#now() < this.quietUntil;
  }

  /** Only a denial is on offer until the whole request has been on the screen. */
  mayChoose({ answer }: Choice): boolean {
    return answer.decision === "deny" || this.open?.pager.isRead === true;
  }

  connected(operator: string, pending: ApprovalRecord[]): void {
    this.connection = { operator };
    this.pending.clear();
    for (const record of pending) this.pending.set(record.id, record);
    if (this.open && !this.pending.has(this.open.record.id)) this.notice = `${this.open.record.shortId} has ended.`;
    this.#follow();
  }

  update(record: ApprovalRecord): void {
    if (record.status === "pending") this.pending.set(record.id, record);
    else if (this.pending.delete(record.id) && record.id === this.open?.record.id && record.id !== this.#endedByReply)
      this.notice = `${record.shortId}: ${outcomeOf(record)}`;
    this.#follow();
  }

  /** Call it when the open request is on the screen. */
  drawn(): void {
    if (this.quietUntil === Infinity) this.quietUntil = this.#now() + QUIET_MS;
  }

  /** The input takes effect at once. The promise is for the server's reply, if an answer was sent. */
  async take(input: Input): Promise<void> {
    if ("pasted" in input) {
      if (this.prompt) this.#type(input.pasted);
      else this.#ignore("Pasted text answers nothing.");
      return;
    }
    const { key } = input;
    const pages = this.prompt && isCharacter(key) ? undefined : PAGE_KEYS[key];
    if (pages && this.notice === READ_FIRST) this.notice = "";
    if (pages) this.open?.pager.turn(pages);
    else if (this.prompt) await this.#edit(key, this.prompt);
    else if (key === "Up" || key === "Down") this.#move(key === "Up" ? -1 : 1);
    else await this.#choose(key);
  }

  #show(record: ApprovalRecord | undefined): void {
    if (record === this.open?.record) return;
    const text = record && textToRead(record);
    if (record && this.open && text === this.open.pager.text) this.open.record = record;
    else {
      this.open = record && { record, pager: new Pager(text ?? "") };
      this.quietUntil = Infinity;
    }
  }

  /** Keeps the same request open for as long as it is pending. */
  #follow(): void {
    const same = this.open && this.pending.get(this.open.record.id);
    if (same || !this.prompt) this.#show(same ?? this.pending.values().next().value);
  }

  #move(step: number): void {
    const records = [...this.pending.values()];
    this.#show(records[records.findIndex(({ id }) => id === this.open?.record.id) + step] ?? this.open?.record);
  }

  /** The quiet starts again, so that a held key or a sentence meant for another window never gets through. */
  #ignore(notice = this.notice): void {
    this.notice = notice;
    this.quietUntil = Math.max(this.quietUntil, this.#now() + QUIET_MS);
  }

  async #choose(key: string): Promise<void> {
    if (!this.open) return;
    const choices = choicesFor(this.open.record);
    const isNumber = /^\d$/.test(key);
    const choice = choices.find((each) => each.key === key || (isNumber && each.needs === "answers"));
    if (!choice || this.isQuiet) return this.#ignore();
    if (!choice.needs) return this.#send(choice, choice.answer);
    if (this.#refuses(choice)) return;
    this.prompt = { choice, text: isNumber ? key : "" };
    this.notice = "";
  }

  #refuses(choice: Choice): boolean {
    if (!this.mayChoose(choice)) this.#ignore(READ_FIRST);
    return !this.mayChoose(choice);
  }

  #type(text: string): void {
    if (!this.prompt || this.#isSending) return;
    if (this.prompt.choice.needs === "confirmation") this.#closePrompt();
    else if (this.prompt.text.length + text.length <= ANSWER_CHARACTERS) this.prompt.text += text;
    else this.notice = `That does not fit. The limit is ${ANSWER_CHARACTERS} characters.`;
  }

  #closePrompt(): void {
    this.prompt = undefined;
    this.#ignore();
    this.#follow();
  }

  async #edit(key: string, prompt: NonNullable<Inbox["prompt"]>): Promise<void> {
    if (this.#isSending || !this.open) return;
    const { choice, text } = prompt;
    if (isCharacter(key)) this.#type(key);
    else if (key === "Backspace") prompt.text = text.replace(/.$/su, "");
    else if (key === "Ctrl-u") prompt.text = "";
    else if (key === "Escape" || (key === "Enter" && !this.pending.has(this.open.record.id))) this.#closePrompt();
    else if (key === "Enter") {
      const answer = answerOf(choice, this.open.record, text);
      if ("problem" in answer) this.notice = answer.problem;
      else await this.#send(choice, answer);
    }
  }

  /** If it fails, a prompt stays open with its text. */
  async #send(choice: Choice, answer: CompanionAnswer): Promise<void> {
    if (!this.open || this.#refuses(choice)) return;
    const { id, shortId } = this.open.record;
    this.#isSending = true;
    this.notice = `${shortId}: Sending your answer`;
    try {
      const record = await this.#decide(id, answer);
      if (record.status !== "pending") this.#endedByReply = id;
      this.notice = `${shortId}: ${replyNotice(record, answer)}`;
      this.#closePrompt();
    } catch (error) {
      this.#ignore(`${shortId}: ${failureNotice(error as Error)}`);
    } finally {
      this.#isSending = false;
    }
  }
}
