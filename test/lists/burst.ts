import { expect } from "vitest";
import { configFor } from "../../src/testing/settings.ts";
import { serve, takeSeat } from "../platforms/seats.ts";

/** 21 cards take 10 s. */
const SLOW = [{ count: 1, perMs: 500 }];
export const SLOW_PACING = { account: [], direct: SLOW, group: SLOW };

export const isList = ({ text }) => text.includes("📋");
export const commandOf = (index) => `make job${index}x`;
/** 30 requests from `busy`, and 6 from `calm`. */
export const BURST = Array.from({ length: 36 }, (_, index) => ({
  command: commandOf(index),
  agentId: index % 6 === 5 ? "calm" : "busy",
}));

/** What someone sees in a seat's group. */
export function watch({ fake, group, reader }) {
  const lists = () => fake.messages(group).filter(isList);
  const cards = () => fake.messages(group).filter(({ offers }) => offers.length > 0);
  return {
    lists,
    cards,
    /** Waits for the request's open card. */
    cardOf: ({ shortId }) =>
      reader.eventually(() => cards().find(({ text }) => text.includes(shortId)) ?? expect.fail(`no card ${shortId}`)),
    /** Waits until there is one list, with this text and a choice that has this label. */
    list: (pattern = /queued/, label?) =>
      reader.eventually(() => {
        expect(lists().map(({ text }) => text)).toEqual([expect.stringMatching(pattern)]);
        if (label) expect(lists()[0].choices).toContain(label);
        return lists()[0];
      }),
  };
}

/**
 * A group with a list. The server has then been restarted without pacing, so that what follows is quick. `keys` gives
 * further config, and `adapt` changes the adapter.
 */
export async function startBurst(platform, { requests = BURST, keys = () => ({}), adapt, execApprovals } = {}) {
  const seat = await takeSeat(platform);
  const { fake, bot, approver, group, reader } = seat;
  const [second, stranger] = [fake.addPerson(), fake.addPerson()];
  const settings = { accounts: { default: bot }, approvers: [approver, second], targets: [group], execApprovals };
  const config = { ...configFor(fake.adapter, settings), ...keys({ approver, second }) };
  const slow = { ...config, channels: { [platform]: { ...config.channels[platform], pacing: SLOW_PACING } } };
  const rig = await serve([seat], slow, { adapters: adapt && [adapt(fake.adapter)] });
  const records = await Promise.all(requests.map(rig.raise));
  const seen = watch(seat);
  await seen.list();

  async function restart() {
    await rig.restart();
    fake.setWebhook?.(bot, `${rig.url}/${platform}/default/${fake.adapter.webhookPath}`);
  }
  await rig.reload(config);
  await restart();
  await reader.eventually(() => expect(seen.cards().length).toBeGreaterThanOrEqual(3));
  const told = (person, act) => reader.replyTo(person, group, act);
  return {
    ...seat,
    ...seen,
    rig,
    restart,
    records,
    second,
    stranger,
    told,
    /** The requests that have no open card, in the order in which they were asked. */
    held: () => records.filter(({ shortId }) => !seen.cards().some(({ text }) => text.includes(shortId))),
    type: (person, text) => fake.type(person, bot, group, text),
    say: (person, text) => told(person, () => fake.type(person, bot, group, text)),
    async choose(person, label) {
      const list = await seen.list(undefined, label);
      await fake.choose(person, list, list.choices.indexOf(label));
    },
    pending: async () => (await rig.ops.list({ status: "pending", limit: 200 })).items,
  };
}
