import { on } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { FakePerson, SeenMessage } from "../src/testing/platform.ts";
import { startFakeTelegram } from "../test/fakes/telegram.ts";
import { countersign, countersignBehindGateway, openClaw, type Start } from "./contenders.ts";
import { judge, median, report, spread } from "./figures.ts";

const WARM_UPS = 20;
const SAMPLES = 100;
const BURST = 200;
const POSTS_PER_SECOND = 30;
/** Between samples, so that one sample's tail and Telegram's limits do not fall on the next. */
const GAP_MS = 100;

interface Carded {
  card: SeenMessage;
  ms: number;
  decision(): Promise<string | null>;
}

interface Figures {
  toCard: number;
  toGroupCard: number;
  toRequester: number;
  burstSeconds: number;
  refused: number;
}

export async function measure(name: string, start: Start): Promise<Figures> {
  await using stack = new AsyncDisposableStack();
  const fake = stack.adopt(await startFakeTelegram({ rateLimits: true }), (started) => started.close());
  const people: FakePerson[] = Array.from({ length: BURST }, () => fake.addPerson());
  const ids = people.map(({ id }) => id);
  const contender = stack.use(await start(fake.addBot(), ids));
  fake.events.setMaxListeners(2 * BURST);

  /** Resolves when Telegram has the request's card. */
  const raise = async (to: string): Promise<Carded> => {
    const posts = on(fake.events, "post", { signal: AbortSignal.timeout(120_000) });
    const began = performance.now();
    const raised = contender.raise(to, "npm publish --access public");
    for await (const [card, chat] of posts) {
      if (chat.to === to && card.offers.length > 0) return { card, ms: performance.now() - began, ...(await raised) };
    }
    throw new Error("No card came");
  };
  const raiseInTurn = async (chats: string[]): Promise<Carded[]> => {
    const requests = [];
    for (const chat of chats) requests.push(await sleep(GAP_MS).then(() => raise(chat)));
    return requests;
  };

  const direct = await raiseInTurn(ids.slice(0, WARM_UPS + SAMPLES));
  const taps = [];
  for (const [index, { card, decision }] of direct.entries()) {
    const heard = decision();
    await sleep(GAP_MS);
    const began = performance.now();
    await fake.press(people[index], card, "allow-once");
    if ((await heard) !== "allow-once") throw new Error("The requester did not hear the allow");
    taps.push(performance.now() - began);
  }
  await sleep(3000);
  const inGroups = await raiseInTurn(Array.from({ length: SAMPLES }, () => fake.addGroup().to));

  await sleep(3000);
  const tooMany = (): number => fake.violations().filter((text: string) => text.includes("Too Many Requests")).length;
  const [before, began] = [tooMany(), performance.now()];
  await Promise.all(ids.map(raise));
  const [burstSeconds, refused] = [(performance.now() - began) / 1000, tooMany() - before];

  const [toCard, toRequester] = [direct.map(({ ms }) => ms).slice(WARM_UPS), taps.slice(WARM_UPS)];
  console.log(name);
  report("request to card, in a private chat", spread(toCard));
  report("request to card, in a group", spread(inGroups.map(({ ms }) => ms)));
  report("tap to requester", spread(toRequester));
  report(`${BURST} requests to ${BURST} chats`, `${burstSeconds.toFixed(2)} s, with ${refused} 429s`);
  const toGroupCard = median(inGroups.map(({ ms }) => ms));
  return { toCard: median(toCard), toGroupCard, toRequester: median(toRequester), burstSeconds, refused };
}

export async function benchChat(): Promise<Figures> {
  const ours = await measure("Countersign, through its API", countersign());
  const slowest = Math.max(ours.toCard, ours.toRequester);
  judge("medians under 10 ms", `${slowest.toFixed(1)} ms`, slowest < 10);
  const ratio = ours.burstSeconds / (BURST / POSTS_PER_SECOND);
  judge("within 1.1 times 30 a second, and no 429", `${ratio.toFixed(2)} times`, ratio <= 1.1 && ours.refused === 0);
  return ours;
}

export async function benchSideBySide(): Promise<void> {
  const ours = await benchChat();
  const theirs = await measure("OpenClaw's own Telegram channel", openClaw);
  const [card, tap] = [theirs.toCard / ours.toCard, theirs.toRequester / ours.toRequester];
  report("Countersign's time to card in a group", `1/${(theirs.toGroupCard / ours.toGroupCard).toFixed(1)} of this`);
  judge("Countersign's in a private chat: 1/100", `1/${card.toFixed(0)}`, card >= 100);
  judge("Countersign's tap to requester: 1/5 of this", `1/${tap.toFixed(1)}`, tap >= 5);
  await measure("Countersign, through a real OpenClaw gateway", countersignBehindGateway);
}
