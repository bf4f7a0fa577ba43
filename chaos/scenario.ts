import { setTimeout as sleep } from "node:timers/promises";
import type { Decision } from "../src/channel/index.ts";
import type { ApprovalRecord } from "../src/model/api.ts";
import type { FakeChat, FakePerson, SeenMessage } from "../src/testing/platform.ts";
import type { Api } from "./api.ts";
import type { Platform } from "./platforms.ts";
import type { SeededRandom } from "./random.ts";

const LOOK_EVERY_MS = 100;
const PRESS_AGAIN_MS = 2000;
const SCRIPTS = ["press", "press", "press", "press", "press", "gateway", "race", "api", "withdraw", "expire"] as const;

export interface Cluster {
  api: Api;
  gateway;
  platforms: Platform[];
  /** How long anything may take before it counts as lost. */
  lostAfterMs: number;
}

/** An outcome in one word: the decision, or else the status. */
export const outcomeOf = ({ decision, status }: Pick<ApprovalRecord, "decision" | "status">): string =>
  decision ?? status;

/** The life of one request, from being raised to its late presses, and what each participant saw. */
export class Scenario {
  readonly command: string;
  readonly platform: Platform;
  readonly chat: FakeChat;
  readonly approver: FakePerson;
  /** The id that the API or the gateway returned when it accepted the request. */
  id: string;
  /** Set if the request stayed open because its card never arrived or it never expired. */
  isStranded = false;
  /** Each outcome that a caller was given. */
  readonly told = new Set<string>();
  /** The decisions that an approver or an operator gave in time. */
  readonly given = new Set<string>();
  /** For each acknowledged answer, the outcomes that are consistent with it. */
  readonly owed: Set<string>[] = [];
  pressesRepeated = 0;
  readonly #cluster: Cluster;
  readonly #random: SeededRandom;
  #isOver = false;

  constructor(cluster: Cluster, random: SeededRandom, index: number, client: number) {
    this.#cluster = cluster;
    this.#random = random;
    this.command = `make job${index}x`;
    this.platform = random.pick(cluster.platforms.flatMap((platform) => Array(platform.weight).fill(platform)));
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

  async run(): Promise<void> {
    const random = this.#random;
    const script = random.pick(SCRIPTS);
    const [decision, opposite] = random.pick<Decision[]>([
      ["allow-once", "deny"],
      ["deny", "allow-once"],
    ]);
    const [meddle, replay, late] = [random.percent(20), random.percent(10), random.percent(15)];
    const timeoutMs = script === "expire" ? 200 + random.below(800) : undefined;

    this.id = script === "gateway" ? this.#raiseAtGateway() : await this.#raise(timeoutMs);
    const waiting = this.#wait(script === "gateway");
    const card = await this.#firstCard();
    if (card) {
      if (meddle) await this.#meddle(card);
      if (script === "withdraw") await this.#post("agent", "withdraw", {});
      await Promise.all([
        ["press", "gateway", "race"].includes(script) && this.#press(card, decision, waiting),
        ["api", "race"].includes(script) && sleep(random.below(50)).then(() => this.#answerByApi(opposite)),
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
    const { status, body } = await this.#cluster.api.call("agent", "/v1/approvals", request);
    if (status !== 201) throw new Error(`A request was refused: ${body.detail}`);
    return body.id;
  }

  #raiseAtGateway(): string {
    const { to: turnSourceTo, threadId: turnSourceThreadId } = this.chat;
    const origin = { turnSourceChannel: this.platform.name, turnSourceTo, turnSourceThreadId };
    return this.#cluster.gateway.raiseExec({ command: this.command, ...origin });
  }

  /** Waits as a requester does: until there is an outcome, the request is unknown, or the time limit passes. */
  async #wait(isAtGateway: boolean): Promise<void> {
    const { api, gateway, lostAfterMs } = this.#cluster;
    for (const until = Date.now() + lostAfterMs; Date.now() < until; ) {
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
    const reply = await this.#cluster.api.call(caller, `/v1/approvals/${this.id}/${action}`, body);
    const record = reply.status === 200 ? reply.body : reply.body.approval;
    if (record) this.#hear(record);
    return reply.status;
  }

  async #answerByApi(decision: Decision): Promise<void> {
    this.given.add(decision);
    if ((await this.#post("ops", "decision", { decision })) === 200) this.owed.push(new Set([decision]));
  }

  /** Never repeats a press that was acknowledged, since that would hide a lost answer. */
  async #press(card: SeenMessage, decision: Decision, waiting: Promise<void>): Promise<void> {
    this.given.add(decision);
    for (; ; this.pressesRepeated += 1) {
      const stands = await this.platform.press(this.approver, card, decision);
      do await Promise.race([waiting, sleep(PRESS_AGAIN_MS)]);
      while (stands() && !this.#isOver);
      // Another answer may legitimately arrive first.
      if (stands()) this.owed.push(this.given);
      if (this.#isOver) return;
    }
  }
}
