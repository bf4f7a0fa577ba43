import { setTimeout as sleep } from "node:timers/promises";
import type { Decision } from "../src/channel/index.ts";
import type { SeenMessage } from "../src/testing/platform.ts";
import type { SeededRandom } from "./random.ts";
import { type Cluster, LOOK_EVERY_MS, PRESS_AGAIN_MS, Scenario, type Seat } from "./scenario.ts";

const SIZE = 40;
/** One request in this many is from the agent that is not denied. */
const CALM_EVERY = 5;
const PLATFORMS = 7;
const LONGEST_REPEAT_MS = 8000;

/** The numbers of the requests at which a burst begins. */
export function burstsIn(requests: number): number[] {
  const every = Math.max(1, Math.min(250, Math.floor(requests / (PLATFORMS + 1))));
  return Array.from({ length: Math.floor(requests / every) }, (_, index) => index * every + 1);
}

/** On Matrix that is once the bot has added a reaction, so a card that never gets one holds up its burst. */
const openCard = ({ cards }: Scenario): SeenMessage | undefined => cards.find(({ offers }) => offers.length > 0);

/**
 * It waits twice as long each time, since some platforms keep every repeat and deliver them one by one. Others drop what
 * comes during an outage, so the wait has a cap: without one, a few unlucky tries would use up the run's time limit.
 */
async function repeat(act: () => Promise<unknown>, isDone: () => unknown): Promise<void> {
  for (let waitMs = PRESS_AGAIN_MS; !isDone(); waitMs = Math.min(2 * waitMs, LONGEST_REPEAT_MS)) {
    await act();
    for (const until = Date.now() + waitMs; Date.now() < until && !isDone(); ) await sleep(LOOK_EVERY_MS);
  }
}

/** Many requests to one chat at once, from two agents, and one approver who works through their list. */
export class Burst {
  readonly seat: Seat;
  readonly members: Scenario[];
  wasListed = false;
  readonly #beganAt = Date.now();
  readonly #random: SeededRandom;
  readonly #busyAgent: string;
  readonly #busy: Scenario[];

  constructor(cluster: Cluster, random: SeededRandom, number: number, seat: Seat) {
    this.seat = seat;
    this.#random = random;
    this.#busyAgent = `busy-${number}`;
    const member = (index: number): Scenario => new Scenario(cluster, random, `make burst${number}-${index}x`, seat);
    this.members = Array.from({ length: SIZE }, (_, index) => member(index));
    this.#busy = this.members.filter((_, index) => index % CALM_EVERY > 0);
  }

  get lists(): SeenMessage[] {
    return this.seat.platform.lists(this.seat.chat);
  }

  /** The longest time in which none of its requests ended. A slow burst has short pauses, and a stalled one a long one. */
  get longestPauseMs(): number {
    const times = [this.#beganAt, ...this.members.map(({ overAt }) => overAt).sort((a, b) => a - b)];
    return Math.max(...times.slice(1).map((time, index) => time - times[index]));
  }

  toString(): string {
    return `${this.seat.platform.name} list: ${this.lists.map(({ text }) => text.split("\n")[0])}`;
  }

  async run(): Promise<void> {
    const { members } = this;
    await Promise.all(
      members.map((each) => each.raise({ agentId: this.#busy.includes(each) ? this.#busyAgent : "calm" })),
    );
    // A queue that the faults have spread out gets no list.
    for (; !this.wasListed && members.some((each) => !each.isOver && !openCard(each)); await sleep(LOOK_EVERY_MS))
      this.wasListed = this.lists.some(({ choices }) => choices?.length > 0);
    if (this.wasListed) await this.#useList();

    for (; members.some(({ isOver }) => !isOver); await sleep(LOOK_EVERY_MS)) {
      const next = members.find((each) => !each.isOver && openCard(each));
      if (next) await this.#answer(next);
    }
    await Promise.all(members.map((each) => each.ended()));
  }

  async #useList(): Promise<void> {
    const { platform, approver, chat } = this.seat;
    const labels = this.lists.flatMap(({ choices = [] }) => choices);
    const chosen = this.members.findLast(({ shortId }) => labels.includes(`Show ${shortId}`));
    const show = ({ shortId }: Scenario): Promise<void> => platform.type(approver, chat, `/show ${shortId}`);
    if (chosen) await this.#askFor(chosen, async () => (await this.#choose(`Show ${chosen.shortId}`)) || show(chosen));
    const last = this.members.at(-1);
    if (!platform.hasNotifications) await this.#askFor(last, () => show(last));

    const waiting = this.#busy.filter(({ isOver }) => !isOver);
    for (const { given } of waiting) given.add("deny");
    const label = `Deny all from ${this.#busyAgent}`;
    const isOffered = (): boolean => this.lists.at(-1)?.choices?.includes(label);
    // The button of a list that is never updated spares the requests that came after it.
    const deny = async (): Promise<void> => {
      await this.#choose(label);
      if (!platform.canEdit) await platform.type(approver, chat, `/denyall ${this.#busy[0].shortId}`);
    };
    await repeat(deny, () => waiting.every(({ isOver }) => isOver) || !isOffered());
  }

  /** False if the latest list has no such choice. */
  async #choose(label: string): Promise<boolean> {
    const list = this.lists.at(-1);
    const index = list?.choices?.indexOf(label) ?? -1;
    if (index >= 0) await this.seat.platform.press(this.seat.approver, list, index);
    return index >= 0;
  }

  async #askFor(member: Scenario, ask: () => Promise<unknown>): Promise<void> {
    await repeat(ask, () => member.isOver || openCard(member));
    await this.#answer(member);
  }

  async #answer(member: Scenario): Promise<void> {
    const card = openCard(member);
    if (card && !member.isOver) await member.press(card, this.#random.pick<Decision>(["allow-once", "deny"]));
  }
}
