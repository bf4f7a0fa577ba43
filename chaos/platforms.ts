import { setTimeout as sleep } from "node:timers/promises";
import type { Decision } from "../src/channel/index.ts";
import type { FakeBot, FakeChat, FakePerson, FakePlatform, SeenMessage } from "../src/testing/platform.ts";
import { configFor } from "../src/testing/settings.ts";
import { startFakeDiscord } from "../test/fakes/discord.ts";
import { startFakeMatrix } from "../test/fakes/matrix.ts";
import { startFakeTeams } from "../test/fakes/msteams.ts";
import { startFakeNtfy } from "../test/fakes/ntfy.ts";
import { startFakeQq } from "../test/fakes/qqbot.ts";
import { startFakeSlack } from "../test/fakes/slack.ts";
import { startFakeTelegram } from "../test/fakes/telegram.ts";
import { readWithOutcomes } from "./no-edits.ts";

const GROUPS = 8;
/** Enough for a backlog to form in one thread, and few enough that reading it stays cheap. */
const REQUESTS_PER_THREAD = 4;
/** For direct chats, where the bursts go. At the run's own speed a list would take hundreds of requests. */
const BURST_PACE = [{ count: 1, perMs: 500 }];
const NOT_STORED = /could not (be )?store/;

/** Whether the platform now counts a press as delivered. `replies` returns what the person has seen since pressing. */
type Receipt = (fake, pressing: Promise<unknown>, replies: () => string[]) => Promise<boolean>;

/** These platforms keep an event until the bot has received it, so one press must always be enough. */
const kept: Receipt = (_, pressing) => pressing.then(() => true);

interface Kind {
  start(): Promise<FakePlatform>;
  /** Its share of the requests. */
  weight: number;
  receipt: Receipt;
}

const KINDS: Kind[] = [
  { start: startFakeTelegram, weight: 6, receipt: kept },
  // Its events are taken one at a time, at several calls each, so a full share would set the pace of the whole run.
  { start: startFakeMatrix, weight: 1, receipt: kept },
  { start: startFakeNtfy, weight: 1, receipt: kept },
  {
    start: startFakeSlack,
    weight: 5,
    // After 2 s the adapter acknowledges only to keep Slack's deadline.
    receipt: (_, pressing) => Promise.race([pressing.then(Boolean), sleep(1900, false)]),
  },
  {
    start: startFakeDiscord,
    weight: 4,
    receipt: (fake) => Promise.race([fake.lastResponse().then(Boolean), sleep(3000, false)]),
  },
  {
    start: startFakeQq,
    weight: 1,
    receipt: (fake) => Promise.race([fake.lastAck().then((code) => code === 0), sleep(3000, false)]),
  },
  {
    start: startFakeTeams,
    weight: 4,
    receipt: (_, pressing, replies) =>
      pressing.then(() => /Allowed|Answered|Denied|is stored|already/.test(replies().join())),
  },
];

const isList = ({ text }: SeenMessage): boolean => text.includes("📋");

/** A fake platform with one bot, a stranger, and an approver for each client and each burst. */
export class Platform {
  readonly fake: FakePlatform;
  readonly name: string;
  readonly weight: number;
  readonly approvers: FakePerson[];
  readonly stranger: FakePerson;
  /** It has no groups and no typed commands, and too few buttons for a question. */
  readonly hasNotifications: boolean;
  readonly #bot: FakeBot;
  readonly #groups: FakeChat[];
  readonly #receipt: Receipt;
  #thread: FakeChat;
  #requests = 0;
  #nextUrl: () => string;

  static startAll(approvers: number): Promise<Platform[]> {
    return Promise.all(KINDS.map(async (kind) => new Platform(await kind.start(), kind, approvers)));
  }

  constructor(fake: FakePlatform, { weight, receipt }: Kind, approvers: number) {
    this.fake = fake;
    this.name = fake.adapter.name;
    this.weight = weight;
    this.#receipt = receipt;
    this.#bot = fake.addBot();
    this.approvers = Array.from({ length: approvers }, () => fake.addPerson());
    this.stranger = fake.addPerson();
    this.hasNotifications = fake.adapter.capabilities.notifications !== undefined;
    this.#groups = Array.from({ length: this.hasNotifications ? 0 : GROUPS }, () => fake.addGroup());
  }

  /** Its section under `channels`, with the platform's own limits running `speedUp` times as fast. */
  channel(alsoListed: FakePerson[], speedUp: number): object {
    const settings = { accounts: { default: this.#bot }, approvers: [...this.approvers, ...alsoListed] };
    const { methods = {}, ...limits } = this.fake.adapter.pacing;
    const faster = (named: object): object =>
      Object.fromEntries(
        Object.entries(named).map(([name, rates]) => [
          name,
          rates.map(({ count, perMs }) => ({ count, perMs: Math.ceil(perMs / speedUp) })),
        ]),
      );
    const pacing = { ...faster(limits), direct: BURST_PACE, methods: faster(methods) };
    return { ...configFor(this.fake.adapter, settings, undefined).channels[this.name], pacing };
  }

  sendWebhooksTo(nextUrl: () => string): void {
    this.#nextUrl = nextUrl;
  }

  nextChat(approver: FakePerson): FakeChat {
    if (this.hasNotifications) return this.directChat(approver);
    const threads = this.#requests++ / REQUESTS_PER_THREAD;
    if (Number.isInteger(threads)) this.#thread = this.fake.addThread(this.#groups[threads % GROUPS]);
    return this.#thread;
  }

  directChat(person: FakePerson): FakeChat {
    return this.fake.directChat(this.#bot, person);
  }

  get canEdit(): boolean {
    return this.fake.adapter.capabilities?.edits !== false;
  }

  cards(chat: FakeChat, name: string): SeenMessage[] {
    const messages = this.canEdit ? this.fake.messages(chat) : readWithOutcomes(this.fake, chat);
    return messages.filter((each) => each.text.includes(name) && !each.file && !isList(each));
  }

  /** The lists that have not been closed. */
  lists(chat: FakeChat): SeenMessage[] {
    return this.fake.messages(chat).filter((each) => isList(each) && !each.text.includes("Nothing more is queued"));
  }

  async type(person: FakePerson, chat: FakeChat, text: string): Promise<void> {
    this.#aimWebhook();
    await Promise.race([Promise.try(() => this.fake.type(person, this.#bot, chat, text)).catch(() => {}), sleep(3000)]);
  }

  #aimWebhook(): void {
    this.fake.setWebhook?.(this.#bot, `${this.#nextUrl()}/${this.name}/default/${this.fake.adapter.webhookPath}`);
  }

  /**
   * Presses a decision, or a choice by its index. Returns a function that says whether the press was acknowledged with
   * no later request to try again.
   */
  async press(person: FakePerson, card: SeenMessage, button: Decision | number): Promise<() => boolean> {
    const { fake } = this;
    const before = fake.privateReplies(person).length;
    const replies = (): string[] => fake.privateReplies(person).slice(before);
    this.#aimWebhook();
    const pressing = Promise.try(() =>
      typeof button === "number" ? fake.choose(person, card, button) : fake.press(person, card, button),
    );
    // A press fails where the platform would show an error, as for a bot that is not connected.
    pressing.catch(() => {});
    const isTaken = await this.#receipt(fake, pressing, replies).catch(() => false);
    return () => isTaken && !NOT_STORED.test(replies().join());
  }
}
