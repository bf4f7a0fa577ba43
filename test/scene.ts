import { expect, onTestFinished } from "vitest";
import { startFakeTelegram } from "./fakes/telegram.ts";
import { UNPACED } from "./rig.ts";

/** A fake Telegram with a bot, two approvers, a stranger and a group, for tests of what all platforms share. */
export async function telegramScene(options) {
  const fake = await startFakeTelegram(options);
  onTestFinished(() => fake.close());
  const bot = fake.addBot();
  const [lead, oncall, stranger] = [fake.addPerson(), fake.addPerson(), fake.addPerson()];
  const dm = (person) => fake.directChat(bot, person);
  const seen = (chat, { shortId }) => fake.messages(chat).filter(({ text }) => text.includes(shortId));

  /** The first new item of a list, after doing something. */
  async function next(list, act) {
    const before = list().length;
    await act();
    await expect.poll(() => list().length).toBeGreaterThan(before);
    return list()[before];
  }

  return {
    fake,
    bot,
    lead,
    oncall,
    stranger,
    group: fake.addGroup(),
    dm,
    seen,
    /** The `channels` section, with these people as approvers. */
    channels: (approvers = [lead], execApprovals = {}) => ({
      telegram: {
        ...bot.config,
        ...UNPACED,
        execApprovals: { approvers: approvers.map(({ id }) => id), ...execApprovals },
      },
    }),
    /** Waits for the open card. */
    async card(chat, record) {
      const open = () => seen(chat, record).find(({ offers }) => offers.length > 0);
      await expect.poll(open).toBeDefined();
      return open();
    },
    /** Waits until the card has lost its controls, and gives its text. */
    async closed(chat, { id }) {
      const now = () => fake.messages(chat).find((message) => message.id === id);
      await expect.poll(() => now().offers).toEqual([]);
      return now().text;
    },
    /** Presses, and gives the toast. */
    press: (person, card, decision) =>
      next(
        () => fake.privateReplies(person),
        () => fake.press(person, card, decision),
      ),
    /** Types, and gives the bot's reply. */
    say: async (person, chat, text, replyIn = chat) =>
      (
        await next(
          () => fake.messages(replyIn),
          () => fake.type(person, bot, chat, text),
        )
      ).text,
  };
}
