import { z } from "zod";
import { ChannelError } from "../../channel/index.ts";
import type { QuestionAnswer } from "../../model/question.ts";
import type { SourceHost, SourceOutcome } from "../../model/source.ts";
import type { Decision } from "../../model/terms.ts";
import type { GatewayConnection } from "./connection.ts";
import { badFields, hasReason, isUnknownMethod } from "./errors.ts";
import { FORGOTTEN, outcomeOf } from "./outcomes.ts";
import {
  answersFor,
  asksForSecret,
  outcomeOfQuestion,
  type QuestionRecord,
  questionRecord,
  questionRef,
  requestOf,
} from "./questions.ts";

const listReply = z.object({ questions: z.array(z.unknown()) });
const getReply = z.object({ question: questionRecord.nullable() });
const resolvedEvent = questionRecord.pick({ id: true, status: true, answers: true });
const resolveReply = questionRecord.pick({ status: true }).nullable();

/** The mirror's work on questions, which the gateway keeps apart from approvals. */
export class QuestionMirror {
  readonly #connection: GatewayConnection;
  readonly #host: SourceHost;
  readonly #pending = new Map<string, QuestionRecord>();

  constructor(connection: GatewayConnection, host: SourceHost) {
    this.#connection = connection;
    this.#host = host;
  }

  isPending(id: string): boolean {
    return this.#pending.has(id);
  }

  /** Each item must then be raised. */
  async list(): Promise<unknown[]> {
    const { questions } = await this.#connection.call("question.list", {}, listReply, (refusal) =>
      isUnknownMethod(refusal) ? { questions: [] } : undefined,
    );
    this.#pending.clear();
    return questions;
  }

  async raise(payload: unknown): Promise<void> {
    const { data, error } = questionRecord.safeParse(payload);
    if (error) return this.#host.log.warn(`Skipped a malformed question: ${badFields(error)}`);
    if (asksForSecret(data)) return this.#host.log.info("An agent asks for a secret. Answer that in OpenClaw");
    this.#pending.set(data.id, data);
    await this.#host.raised(requestOf(data));
  }

  /** The event does not say who answered, so the record is fetched. */
  async end(payload: unknown): Promise<void> {
    const event = resolvedEvent.parse(payload);
    const known = this.#pending.get(event.id);
    if (!known) return;
    await this.confirm(event.id, { ...known, ...event });
    this.#pending.delete(event.id);
  }

  /** The gateway forgets a question 15 seconds after its end, and `lastKnown` then stands in. */
  async confirm(id: string, lastKnown?: QuestionRecord): Promise<void> {
    const outcome = this.#outcomeOf((await this.#get(id)) ?? lastKnown);
    if (outcome) await this.#host.ended(questionRef(id), outcome);
  }

  /** A deny is what OpenClaw calls Skip: the agent goes on without an answer. */
  async submit(id: string, decision: Decision, answers: QuestionAnswer[] = []): Promise<SourceOutcome> {
    const record = this.#pending.get(id) ?? (await this.#get(id));
    if (record?.status === "pending") {
      const answer = decision === "deny" ? { cancel: true } : { answers: answersFor(record, answers) };
      const reply = await this.#connection.call(
        "question.resolve",
        { id, resolvedBy: this.#connection.name, ...answer },
        resolveReply,
        (refusal) => (hasReason(refusal, "QUESTION_ALREADY_TERMINAL", "QUESTION_NOT_FOUND") ? null : undefined),
      );
      if (reply) return { status: decision === "deny" ? "denied" : "allowed", decision };
    }
    const outcome = this.#outcomeOf(await this.#get(id));
    if (!outcome) throw ChannelError.transient("the gateway did not take the answer to a question that is pending");
    return outcome;
  }

  #outcomeOf(record: QuestionRecord | null | undefined): SourceOutcome | undefined {
    return record ? outcomeOfQuestion(record, this.#connection.name) : outcomeOf(FORGOTTEN, undefined);
  }

  async #get(id: string): Promise<QuestionRecord | null> {
    const { question } = await this.#connection.call("question.get", { id }, getReply, (refusal) =>
      hasReason(refusal, "QUESTION_NOT_FOUND") ? { question: null } : undefined,
    );
    return question;
  }
}
