import { setTimeout as sleep } from "node:timers/promises";
import type { Decision } from "../src/channel/index.ts";
import type { ApprovalRecord } from "../src/model/api.ts";
import type { FakeChat, FakePerson, SeenMessage } from "../src/testing/platform.ts";
import type { Api } from "./api.ts";
import type { Dice } from "./dice.ts";
import type { Platform } from "./platforms.ts";

const LOOK_EVERY_MS = 100;
const PRESS_AGAIN_MS = 2000;
const PLOTS = ["press", "press", "press", "press", "press", "gateway", "race", "api", "withdraw", "expire"] as const;

export interface Scene {
  api: Api;
  gateway;
  platforms: Platform[];
  /** How long anything may take before it counts as lost. */
  patienceMs: number;
}

/** An outcome in one word: the decision, or else the status. */
export const outcomeOf = ({ decision, status }: Pick<ApprovalRecord, "decision" | "status">): string =>
  decision ?? status;

/** One request, from being raised to its late presses, and what those around it saw. */
export class Story {
  readonly command: string;
  readonly platform: Platform;
  readonly chat: FakeChat;
  readonly approver: FakePerson;
  /** As the API or the gateway gave it on accepting the request. */
  id: string;
  /** It stayed open, and its card or its expiry never came. */
  isStranded = false;
  /** Each outcome that a caller was given. */
  readonly told = new Set<string>();
  /** The decisions that an approver or an operator gave in time. */
  readonly given = new Set<string>();
  /** For each acknowledged answer, the outcomes that would honour it. */
  readonly owed: Set<string>[] = [];
  pressesRepeated = 0;
  readonly #scene: Scene;
  readonly #dice: Dice;
  #isOver = false;

  constructor(scene: Scene, dice: Dice, index: number, client: number) {
    this.#scene = scene;
    this.#dice = dice;
    this.command = `make job${index}x`;
    this.platform = dice.pick(scene.platforms.flatMap((platform) => Array(platform.weight).fill(platform)));
    this.chat = this.platform.nextChat();
    this.approver = this.platform.approvers[client];
  }

  get cards(): SeenMessage[] {
    return this.platform.cards(this.chat, this.command);
  }

  toString(): string {
    const cards = this.cards.map(({ text, offers }) => `${text.split("\n")[0]} [${offers}]`);
    return `${this.platform.name} ${this.id}: given [${[...this.given]}], told [${[...this.told]}], cards: ${cards}`;
  }

  async play(): Promise<void> {
    const dice = this.#dice;
    const plot = dice.pick(PLOTS);
    const [decision, opposite] = dice.pick<Decision[]>([
      ["allow-once", "deny"],
      ["deny", "allow-once"],
    ]);
    const [meddle, replay, late] = [dice.percent(20), dice.percent(10), dice.percent(15)];
    const timeoutMs = plot === "expire" ? 200 + dice.below(800) : undefined;

    this.id = plot === "gateway" ? this.#raiseAtGateway() : await this.#raise(timeoutMs);
    const waiting = this.#wait(plot === "gateway");
    const card = await this.#firstCard();
    if (card) {
      if (meddle) await this.#meddle(card);
      if (plot === "withdraw") await this.#post("agent", "withdraw", {});
      await Promise.all([
        ["press", "gateway", "race"].includes(plot) && this.#press(card, decision, waiting),
        ["api", "race"].includes(plot) && sleep(dice.below(50)).then(() => this.#answerByApi(opposite)),
      ]);
    }
    await waiting;
    if (this.told.size === 0) this.isStranded = this.owed.length === 0;
    else if (card) {
      if (replay) await Promise.try(() => this.platform.fake.replay()).catch(() => {});
      if (late) await this.platform.press(this.approver, card, this.told.has("deny") ? "allow-once" : "deny");
    }
  }

  async #raise(timeoutMs?: number): Promise<string> {
    const origin = { channel: this.platform.name, ...this.chat };
    const request = { kind: "exec", command: this.command, origin, timeoutMs };
    const { status, body } = await this.#scene.api.call("agent", "/v1/approvals", request);
    if (status !== 201) throw new Error(`A request was refused: ${body.detail}`);
    return body.id;
  }

  #raiseAtGateway(): string {
    const { to: turnSourceTo, threadId: turnSourceThreadId } = this.chat;
    const origin = { turnSourceChannel: this.platform.name, turnSourceTo, turnSourceThreadId };
    return this.#scene.gateway.raiseExec({ command: this.command, ...origin });
  }

  /** As the requester does, until there is an outcome, the request is unknown, or patience runs out. */
  async #wait(isAtGateway: boolean): Promise<void> {
    const { api, gateway, patienceMs } = this.#scene;
    for (const until = Date.now() + patienceMs; Date.now() < until; ) {
      const { status, body } = isAtGateway
        ? { status: 200, body: await sleep(LOOK_EVERY_MS).then(() => gateway.outcome(this.id)) }
        : await api.call("agent", `/v1/approvals/${this.id}?wait=5`);
      if (status !== 200 || this.#hear(body)) break;
    }
    this.#isOver = true;
  }

  #hear(record: ApprovalRecord): boolean {
    if (record.status !== "pending") this.told.add(outcomeOf(record));
    return record.status !== "pending";
  }

  async #firstCard(): Promise<SeenMessage | undefined> {
    for (;;) {
      await sleep(LOOK_EVERY_MS);
      const [card] = this.cards;
      if (card || this.#isOver) return card;
    }
  }

  /** Neither a stranger nor the agent itself may allow it. */
  async #meddle(card: SeenMessage): Promise<void> {
    await this.platform.press(this.platform.stranger, card, "allow-once");
    await this.#post("agent", "decision", { decision: "allow-once" });
  }

  async #post(caller: "agent" | "ops", action: string, body: object): Promise<number> {
    const reply = await this.#scene.api.call(caller, `/v1/approvals/${this.id}/${action}`, body);
    const record = reply.status === 200 ? reply.body : reply.body.approval;
    if (record) this.#hear(record);
    return reply.status;
  }

  async #answerByApi(decision: Decision): Promise<void> {
    this.given.add(decision);
    if ((await this.#post("ops", "decision", { decision })) === 200) this.owed.push(new Set([decision]));
  }

  /** Never repeats a press that stands acknowledged, which would hide its loss. */
  async #press(card: SeenMessage, decision: Decision, waiting: Promise<void>): Promise<void> {
    this.given.add(decision);
    for (; ; this.pressesRepeated += 1) {
      const stands = await this.platform.press(this.approver, card, decision);
      do await Promise.race([waiting, sleep(PRESS_AGAIN_MS)]);
      while (stands() && !this.#isOver);
      // It may fairly lose to a rival answer.
      if (stands()) this.owed.push(this.given);
      if (this.#isOver) return;
    }
  }
}
