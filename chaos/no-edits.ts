import { ChatObserver } from "../src/testing/chat-observer.ts";
import type { FakeChat, FakePlatform, SeenMessage } from "../src/testing/platform.ts";

/** The reply to a late press, or to the press that decided. Either one names the request by its short id. */
const REPLY = /^(\w{8}) (?:was|has expired)|^[\w ]+: (\w{8})\./;

function repliedTo({ text }: SeenMessage): string | undefined {
  const [, late, deciding] = REPLY.exec(text) ?? [];
  return late ?? deciding;
}

/**
 * A chat whose cards cannot be edited, read as a person would. A card is closed by its outcome or, if the server never
 * learnt of it, by the reply to a press. Such a reply counts as part of the card, and not as another card.
 */
export function readWithOutcomes(fake: FakePlatform, chat: FakeChat): SeenMessage[] {
  const byRequest = Map.groupBy(new ChatObserver(fake).messages(chat), repliedTo);
  return (byRequest.get(undefined) ?? []).map((card) => {
    const [, shortId = ""] = /\/(?:approve|answer) (\w{8})/.exec(card.text) ?? [];
    const replies = byRequest.get(shortId);
    return replies ? { ...card, text: [card, ...replies].map(({ text }) => text).join("\n"), offers: [] } : card;
  });
}
