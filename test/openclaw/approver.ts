import { expect, onTestFinished } from "vitest";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { UNPACED } from "../rig.ts";

/** An approver on a fake Telegram, and their private chat with the bot that `account` configures. */
export async function telegramApprover() {
  const telegram = await startFakeTelegram();
  onTestFinished(telegram.close);
  const bot = telegram.addBot();
  const person = telegram.addPerson();
  const chat = telegram.directChat(bot, person);
  const messages = () => telegram.messages(chat);
  const showing = (text) => messages().find((message) => message.text.includes(text));

  return {
    ...person,
    telegram,
    account: { ...bot.config, ...UNPACED, execApprovals: { approvers: [person.id] } },
    messages,
    toasts: () => telegram.privateReplies(person),
    press: (card, decision) => telegram.press(person, card, decision),
    type: (text) => telegram.type(person, bot, chat, text),
    /** Waits for the card that shows this text. */
    async card(text) {
      await expect.poll(() => showing(text)).toBeDefined();
      return showing(text);
    },
    /** Waits until that card has no buttons and says `words`, and gives all that it says. */
    async closed(text, words) {
      await expect.poll(() => showing(text)).toMatchObject({ text: expect.stringContaining(words), offers: [] });
      return showing(text).text;
    },
  };
}
