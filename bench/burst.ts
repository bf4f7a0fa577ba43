import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../src/client/client.ts";
import type { SeenMessage } from "../src/testing/platform.ts";
import { startFakeTelegram } from "../test/fakes/telegram.ts";
import { judge, median, report } from "./figures.ts";
import { serve, TOKEN } from "./server.ts";

const BURST = 200;
const AGENTS = 4;
const TARGET_SECONDS = 10;
const GIVE_UP_MS = 120_000;
/** Which requests are asked for by id, by their place in the burst. As many again are chosen from the list. */
const BY_ID = [199, 100, 150, 50];
/** In the second round, the approver first answers this many cards as fast as they come. */
const IN_A_ROW = 6;
/** Telegram's longest limit. */
const MINUTE_MS = 61_000;

async function until<T>(find: () => T | undefined): Promise<T> {
  for (const end = Date.now() + GIVE_UP_MS; Date.now() < end; await sleep(5)) {
    const found = find();
    if (found) return found;
  }
  throw new Error("Nothing came");
}

async function seconds(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

async function measure(kind: "private chat" | "group"): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const fake = stack.adopt(await startFakeTelegram({ rateLimits: true }), (started) => started.close());
  const [bot, approver] = [fake.addBot(), fake.addPerson()];
  const chat = kind === "group" ? fake.addGroup() : fake.directChat(bot, approver);
  const telegram = { ...bot.config, execApprovals: { approvers: [approver.id], target: "channel" } };
  const { url } = stack.use(await serve({ channels: { telegram } }));
  const client = createClient({ url, token: TOKEN });

  const answered = new Set<string>();
  const cards = (): SeenMessage[] =>
    fake.messages(chat).filter(({ id, offers }: SeenMessage) => offers.length > 0 && !answered.has(id));
  const cardOf = (id: string): SeenMessage | undefined => cards().find(({ text }) => text.includes(id));
  const list = (): SeenMessage | undefined => fake.messages(chat).find(({ text }) => text.startsWith("📋"));
  const allow = async (card: SeenMessage): Promise<string> => {
    answered.add(card.id);
    await fake.press(approver, card, "allow-once");
    const id = /\/approve (\w+)/.exec(card.text)?.[1] ?? "";
    if ((await client.outcome(await client.get(id))).status !== "allowed") throw new Error("An allow did not count");
    return id;
  };
  /** Times the wait for the card, and then answers it. */
  const ask = async (id: string, act: () => Promise<void>): Promise<number> => {
    const waited = await seconds(() => act().then(() => until(() => cardOf(id))));
    await allow(cardOf(id));
    return waited;
  };
  const show = (id: string): Promise<number> => ask(id, () => fake.type(approver, bot, chat, `/show ${id}`));

  const ids: string[] = [];
  const toList = await seconds(async () => {
    for (let index = 0; index < BURST; index += 1) {
      const origin = { channel: "telegram", to: chat.to };
      const request = {
        kind: "exec",
        command: `make job${index}`,
        agentId: `agent-${index % AGENTS}`,
        origin,
      } as const;
      ids.push((await client.raise(request)).shortId);
    }
    await until(list);
  });
  const [posted, first] = [fake.messages(chat).length, list()];

  const lines = first.choices.filter((label) => label.startsWith("Show ")).slice(-BY_ID.length);
  const waits: number[] = [];
  for (const place of BY_ID) waits.push(await show(ids[place]));
  for (const label of lines)
    waits.push(
      await ask(label.slice("Show ".length), () => fake.choose(approver, first, first.choices.indexOf(label))),
    );

  if (kind === "group") await sleep(MINUTE_MS);
  for (let count = 0; count < IN_A_ROW; count += 1) await allow(await until(() => cards()[0]));
  await sleep(3000);
  const whileBusy = [await show(ids[BURST - 2]), await show(ids[BURST - 3]), await show(ids[BURST - 4])];

  const refused = fake.violations().filter((text: string) => text.includes("Too Many Requests")).length;
  const describe = (times: number[]): string =>
    `p50 ${median(times).toFixed(1)} s, longest ${Math.max(...times).toFixed(1)} s, of ${times.length}`;
  const longest = Math.max(...waits, ...whileBusy);
  console.log(`${BURST} requests to one ${kind}, within Telegram's limits`);
  report("first request to list", `${toList.toFixed(1)} s, with ${posted} messages in the chat`);
  report("asking to card, each answered in turn", describe(waits));
  report(`the same, after ${IN_A_ROW} answers in a row`, describe(whileBusy));
  judge(
    `each within ${TARGET_SECONDS} s, and no 429`,
    `${longest.toFixed(1)} s, with ${refused} 429s`,
    longest <= TARGET_SECONDS && refused === 0,
  );
}

export async function benchBurst(): Promise<void> {
  await measure("private chat");
  await measure("group");
}
