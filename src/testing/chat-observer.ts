import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { ApprovalRecord } from "../model/api.ts";
import type { FakeChat, FakePerson, FakePlatform, SeenMessage } from "./platform.ts";

const POLL_MS = 10;

type WithShortId = Pick<ApprovalRecord, "shortId">;

export const PART_HEADING = /Part (\d+) of \d+ for \w+/;

/** The line that begins a request's outcome where cards cannot be edited, such as `❌ Denied: k7m2qx4b`. */
const OUTCOME_HEADING = /^\p{Extended_Pictographic}.*: (\w{8})$/gmu;

/** The outcomes that this message gives. It may hold those of several requests. */
export function outcomesIn({
  text,
  offers,
  effects,
}: SeenMessage): { shortId: string; text: string; effects: string[] }[] {
  const headings = offers.length > 0 ? [] : [...text.matchAll(OUTCOME_HEADING)];
  if (headings[0]?.index !== 0) return [];
  return headings.map(({ index, 1: shortId = "" }, place) => ({
    shortId,
    text: text.slice(index, headings[place + 1]?.index),
    effects,
  }));
}

/** Reads a card that cannot be edited together with its outcome, as one closed card. */
function withOutcomes(messages: SeenMessage[]): SeenMessage[] {
  const outcomes = messages.flatMap(outcomesIn);
  return messages.flatMap((message) => {
    if (outcomesIn(message).length > 0) return [];
    const all = [message, ...outcomes.filter(({ shortId }) => message.text.includes(shortId))];
    if (all.length === 1 || PART_HEADING.test(message.text)) return message;
    const text = all.map((each) => each.text).join("\n");
    return { ...message, text, effects: all.flatMap(({ effects }) => effects), offers: [], choices: [] };
  });
}

export function assertIncludes(text: string, piece: string): void {
  assert.ok(text.includes(piece), `expected ${JSON.stringify(piece)} in ${JSON.stringify(text)}`);
}

/** Someone who watches a fake platform's chats, and waits for what should appear there. */
export class ChatObserver {
  readonly #fake: FakePlatform;
  readonly #timeoutMs: number;

  constructor(fake: FakePlatform, timeoutMs = 20_000) {
    this.#fake = fake;
    this.#timeoutMs = timeoutMs;
  }

  get canEdit(): boolean {
    return this.#fake.adapter.capabilities?.edits !== false;
  }

  /** The chat's messages. Where cards cannot be edited, an outcome counts as part of its card. */
  messages(chat: FakeChat): SeenMessage[] {
    const messages = this.#fake.messages(chat);
    return this.canEdit ? messages : withOutcomes(messages);
  }

  /** Repeats the check until it passes, and at the time-out throws its last failure. */
  async eventually<T>(check: () => T | Promise<T>): Promise<T> {
    for (const deadline = Date.now() + this.#timeoutMs; ; await sleep(POLL_MS)) {
      try {
        return await check();
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    }
  }

  /**
   * Finds the card: the first message that names the request and is not a file or one part of a long text.
   * Replies come later.
   */
  card(chat: FakeChat, { shortId }: WithShortId): SeenMessage | undefined {
    return this.messages(chat).find(({ text, file }) => text.includes(shortId) && !file && !PART_HEADING.test(text));
  }

  /** The card, once it offers exactly these decisions. */
  openCard(chat: FakeChat, approval: WithShortId & Pick<ApprovalRecord, "allowedDecisions">): Promise<SeenMessage> {
    return this.#cardWhere(chat, approval, ({ offers }) =>
      assert.deepEqual(offers.toSorted(), approval.allowedDecisions.toSorted()),
    );
  }

  /** The card, once it offers nothing and contains each of these texts. */
  closedCard(chat: FakeChat, approval: WithShortId, ...pieces: string[]): Promise<SeenMessage> {
    return this.#cardWhere(chat, approval, ({ text, offers }) => {
      for (const piece of pieces) assertIncludes(text, piece);
      assert.deepEqual(offers, [], "a closed card still has controls");
    });
  }

  /** Returns a function that lists what this person has been told since this call, in private or in these chats. */
  listen(person: FakePerson, ...chats: FakeChat[]): () => string[] {
    const posted = (): SeenMessage[] => chats.flatMap((chat) => this.#fake.messages(chat));
    const known = new Set(posted().map(({ id }) => id));
    const { length } = this.#fake.privateReplies(person);
    return () => [
      ...this.#fake.privateReplies(person).slice(length),
      ...posted().flatMap(({ id, text }) => (known.has(id) ? [] : text)),
    ];
  }

  /** What the person is told for doing this. */
  async replyTo(person: FakePerson, chat: FakeChat, act: () => Promise<unknown>): Promise<string> {
    const told = this.listen(person, chat);
    await act();
    return this.eventually(() => told()[0] ?? assert.fail("no reply came"));
  }

  #cardWhere(chat: FakeChat, approval: WithShortId, check: (card: SeenMessage) => void): Promise<SeenMessage> {
    return this.eventually(() => {
      const card = this.card(chat, approval) ?? assert.fail(`no card came to ${JSON.stringify(chat)}`);
      check(card);
      return card;
    });
  }
}
