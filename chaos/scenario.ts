import { setTimeout as sleep } from "node:timers/promises";
import type { Decision } from "../src/channel/index.ts";
import type { ApprovalRecord } from "../src/model/api.ts";
import type { FakeChat, FakePerson, SeenMessage } from "../src/testing/platform.ts";
import type { Api } from "./api.ts";
import type { Platform } from "./platforms.ts";
import type { SeededRandom } from "./random.ts";

export const LOOK_EVERY_MS = 100;
export const PRESS_AGAIN_MS = 2000;
const SCRIPTS = ["press", "press", "press", "press", "press", "gateway", "race", "api", "withdraw", "expire"] as const;

const FORMS = [...Array(7).fill("command"), "question", "question", "file"];
const OPTIONS = ["Red", "Green", "Blue"];
/** More than two messages on every platform. */
const LONG_INPUT = Array.from({ length: 3000 }, (_, line) => `line ${line} of a long input`).join("\n");

/** Where a request goes, and who answers it. */
export interface Seat {
  platform: Platform;
  chat: FakeChat;
  approver: FakePerson;
  /** When one of its requests last ended. Those of a burst take turns, so the time limit runs from then. */
  movedAt?: number;
}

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
  /** Its command, or its title. */
  readonly name: string;
  form: "command" | "question" | "file" = "command";
  /** For a question: the one option that an approver or an operator chooses. */
  readonly option: string;
  readonly platform: Platform;
  readonly chat: FakeChat;
  readonly approver: FakePerson;
  /** The id that the API or the gateway returned when it accepted the request. */
  id: string;
  shortId?: string;
  /** Set if the request stayed open because its card never arrived or it never expired. */
  isStranded = false;
  /** Each outcome that a caller was given. */
  readonly told = new Set<string>();
  /** The decisions that an approver or an operator gave in time. */
  readonly given = new Set<string>();
  /** For each acknowledged answer, the outcomes that are consistent with it. */
  readonly owed: Set<string>[] = [];
  pressesRepeated = 0;
  /** Set if its card stood in the chat without the whole file ahead of it. */
  lackedFile = false;
  /** When its requester stopped waiting. */
  overAt?: number;
  readonly #cluster: Cluster;
  readonly #seat: Seat;
  readonly #random: SeededRandom;
  #waiting: Promise<void>;

  constructor(cluster: Cluster, random: SeededRandom, name: string, seat: Seat) {
    const { platform, chat, approver } = seat;
    this.#seat = seat;
    this.#cluster = cluster;
    this.#random = random;
    this.name = name;
    this.option = random.pick(OPTIONS);
    this.platform = platform;
    this.chat = chat;
    this.approver = approver;
  }

  get isOver(): boolean {
    return this.overAt !== undefined;
  }

  get cards(): SeenMessage[] {
    return this.platform.cards(this.chat, this.name);
  }

  toString(): string {
    const cards = this.cards.map(({ text, offers }) => `${text.split("\n")[0]} [${offers}]`);
    return `${this.platform.name} ${this.form} ${this.id}: given [${[...this.given]}], told [${[...this.told]}], cards: ${cards}`;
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
    const form = this.platform.hasNotifications ? "command" : random.pick(FORMS);
    if (script !== "gateway" && (form !== "file" || this.platform.fake.adapter.capabilities.files)) this.form = form;

    if (script === "gateway") this.#raiseAtGateway();
    else await this.raise({ timeoutMs });
    const card = await this.#firstCard();
    if (card) {
      this.lackedFile = this.form === "file" && !this.#hasFileAheadOf(card);
      if (meddle) await this.#meddle(card);
      if (script === "withdraw") await this.#post("agent", "withdraw", {});
      await Promise.all([
        ["press", "gateway", "race"].includes(script) && this.press(card, decision),
        ["api", "race"].includes(script) && sleep(random.below(50)).then(() => this.#answerByApi(opposite)),
      ]);
    }
    await this.ended();
    if (card && this.told.size > 0) {
      if (replay) await Promise.try(() => this.platform.fake.replay()).catch(() => {});
      if (late)
        await this.platform.press(this.approver, card, this.#button(this.told.has("deny") ? "allow-once" : "deny"));
    }
  }

  async ended(): Promise<void> {
    await this.#waiting;
    this.isStranded = this.told.size === 0 && this.owed.length === 0;
  }

  #request(): object {
    const { name, form } = this;
    if (form === "command") return { kind: "exec", command: name };
    if (form === "file") return { kind: "plugin", title: name, detail: LONG_INPUT };
    const options = OPTIONS.map((label) => ({ label }));
    return { kind: "plugin", title: name, questions: [{ text: "Which colour?", options }] };
  }

  #hasFileAheadOf(card: SeenMessage): boolean {
    const messages = this.platform.fake.messages(this.chat);
    const place = messages.findIndex(({ id }) => id === card.id);
    return messages
      .slice(0, place)
      .some(({ file }) => file?.name.includes(this.shortId) && file.text.includes(LONG_INPUT));
  }

  /** A question is allowed by choosing an option. */
  #button(decision: Decision): Decision | number {
    return this.form === "question" && decision !== "deny" ? OPTIONS.indexOf(this.option) : decision;
  }

  #body(decision: Decision): object {
    const isAnswer = this.form === "question" && decision !== "deny";
    return { decision, ...(isAnswer && { answers: [{ selected: [this.option] }] }) };
  }

  /** Raises it through the API, and begins to wait for its outcome. */
  async raise(keys: { timeoutMs?: number; agentId?: string }): Promise<void> {
    const origin = { channel: this.platform.name, to: this.chat.to, threadId: this.chat.threadId };
    const request = { ...this.#request(), origin, ...keys };
    const { status, body } = await this.#cluster.api.call("agent", "/v1/approvals", request);
    if (status !== 201) throw new Error(`A request was refused: ${body.detail}`);
    this.id = body.id;
    this.shortId = body.shortId;
    this.#waiting = this.#wait(false);
  }

  #raiseAtGateway(): void {
    const { to: turnSourceTo, threadId: turnSourceThreadId } = this.chat;
    const origin = { turnSourceChannel: this.platform.name, turnSourceTo, turnSourceThreadId };
    this.id = this.#cluster.gateway.raiseExec({ command: this.name, ...origin });
    this.#waiting = this.#wait(true);
  }

  /** Waits as a requester does: until there is an outcome, the request is unknown, or the time limit passes. */
  async #wait(isAtGateway: boolean): Promise<void> {
    const { api, gateway, lostAfterMs } = this.#cluster;
    for (const since = Date.now(); Date.now() < Math.max(since, this.#seat.movedAt ?? 0) + lostAfterMs; ) {
      const { status, body } = isAtGateway
        ? { status: 200, body: await sleep(LOOK_EVERY_MS).then(() => gateway.outcome(this.id)) }
        : await api.call("agent", `/v1/approvals/${this.id}?wait=5`);
      if (status !== 200 || this.#hear(body)) break;
    }
    if (this.told.size > 0) this.#seat.movedAt = Date.now();
    this.overAt = Date.now();
  }

  #hear(record: ApprovalRecord): boolean {
    if (record.status !== "pending") this.told.add(outcomeOf(record));
    return record.status !== "pending";
  }

  async #firstCard(): Promise<SeenMessage | undefined> {
    for (;;) {
      await sleep(LOOK_EVERY_MS);
      const [card] = this.cards;
      if (card || this.isOver) return card;
    }
  }

  /** Neither a stranger nor the agent itself may allow it. */
  async #meddle(card: SeenMessage): Promise<void> {
    await this.platform.press(this.platform.stranger, card, this.#button("allow-once"));
    await this.#post("agent", "decision", this.#body("allow-once"));
  }

  async #post(caller: "agent" | "ops", action: string, body: object): Promise<number> {
    const reply = await this.#cluster.api.call(caller, `/v1/approvals/${this.id}/${action}`, body);
    const record = reply.status === 200 ? reply.body : reply.body.approval;
    if (record) this.#hear(record);
    return reply.status;
  }

  async #answerByApi(decision: Decision): Promise<void> {
    this.given.add(decision);
    if ((await this.#post("ops", "decision", this.#body(decision))) === 200) this.owed.push(new Set([decision]));
  }

  /** Never repeats a press that was acknowledged, since that would hide a lost answer. */
  async press(card: SeenMessage, decision: Decision): Promise<void> {
    this.given.add(decision);
    for (; ; this.pressesRepeated += 1) {
      const stands = await this.platform.press(this.approver, card, this.#button(decision));
      do await Promise.race([this.#waiting, sleep(PRESS_AGAIN_MS)]);
      while (stands() && !this.isOver);
      // Another answer may legitimately arrive first.
      if (stands()) this.owed.push(this.given);
      if (this.isOver) return;
    }
  }
}
