import { ChatObserver } from "../src/testing/chat-observer.ts";
import type { FakeChat, FakePlatform, SeenMessage } from "../src/testing/platform.ts";

/**
 * A chat whose cards cannot be edited, read as a person would. A card is closed by its outcome or, if the server never
 * learnt of it, by the reply to a press.
 */
export function readWithOutcomes(fake: FakePlatform, chat: FakeChat): SeenMessage[] {
  const messages = new ChatObserver(fake).messages(chat);
  return messages.map((card) => {
    const [, shortId] = (card.offers.length > 0 && /\/(?:approve|answer) (\w{8})/.exec(card.text)) || [];
    const telling = shortId && new RegExp(`^(${shortId} (was|has expired)|[\\w ]+: ${shortId}\\.)`);
    const reply = telling && messages.find(({ text }) => telling.test(text));
    return reply ? { ...card, text: `${card.text}\n${reply.text}`, offers: [] } : card;
  });
}
