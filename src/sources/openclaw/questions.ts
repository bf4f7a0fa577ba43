import { z } from "zod";
import type { QuestionAnswer } from "../../model/question.ts";
import type { SourceOutcome, SourceRef, SourceRequest } from "../../model/source.ts";
import { time } from "./requests.ts";

// An agent's `ask_user`, in the gateway's terms and in ours.

/** A question is a plugin request here. The gateway's own plugin ids begin with `plugin:`, so the two cannot clash. */
const PREFIX = "question:";

export const questionRef = (id: string): SourceRef => ({ id: PREFIX + id, kind: "plugin" });

/** The gateway's id for it, if this is a question. */
export const questionIdOf = ({ id, kind }: SourceRef): string | undefined =>
  kind === "plugin" && id.startsWith(PREFIX) ? id.slice(PREFIX.length) : undefined;

/** The payload of `question.requested`, and what `question.list` and `question.get` give. */
export const questionRecord = z.object({
  id: z.string().min(1),
  questions: z
    .array(
      z.object({
        questionId: z.string(),
        question: z.string().min(1),
        url: z.string().optional(),
        options: z.array(z.object({ label: z.string().min(1), description: z.string().optional() })),
        multiSelect: z.boolean().optional(),
        isOther: z.boolean().optional(),
        isSecret: z.boolean().optional(),
      }),
    )
    .min(1),
  agentId: z.string().optional(),
  sessionKey: z.string().optional(),
  createdAtMs: time,
  expiresAtMs: time,
  status: z.enum(["pending", "answered", "cancelled", "expired"]),
  answers: z.object({ answers: z.record(z.string(), z.array(z.string())) }).optional(),
  resolvedBy: z.string().optional(),
});
export type QuestionRecord = z.infer<typeof questionRecord>;

/** Its answer is a credential, which must not pass through a chat or our store. */
export const asksForSecret = ({ questions }: QuestionRecord): boolean => questions.some(({ isSecret }) => isSecret);

export function requestOf(record: QuestionRecord): SourceRequest {
  const { id, questions, agentId, sessionKey, createdAtMs, expiresAtMs } = record;
  return {
    id: questionRef(id).id,
    createdAt: createdAtMs,
    expiresAt: expiresAtMs,
    request: {
      kind: "plugin",
      title: "Use ask_user",
      toolName: "ask_user",
      agentId,
      sessionKey,
      questions: questions.map(({ question, url, options, multiSelect, isOther }) => ({
        text: url ? `${question}\n${url}` : question,
        options,
        multiple: multiSelect,
        freeText: isOther || options.length === 0,
      })),
    },
  };
}

/** The gateway takes one value where one option may be chosen, so an option and a remark on it are joined. */
export function answersFor({ questions }: QuestionRecord, given: QuestionAnswer[]): QuestionRecord["answers"] {
  const entries = questions.map(({ questionId, multiSelect }, index) => {
    const { selected = [], text } = given[index] ?? {};
    const values = text ? [...selected, text] : selected;
    return [questionId, multiSelect ? values : [values.join(": ")]];
  });
  return { answers: Object.fromEntries(entries) };
}

function answersIn({ questions, answers }: QuestionRecord): QuestionAnswer[] {
  const byId = new Map(Object.entries(answers?.answers ?? {}));
  return questions.map(({ questionId, options }) => {
    const values = byId.get(questionId) ?? [];
    const selected = options.map(({ label }) => label).filter((label) => values.includes(label));
    const text = values.filter((value) => !selected.includes(value)).join(", ");
    return { selected, ...(text && { text }) };
  });
}

/** The gateway names its own reasons for cancelling in the place of a person. */
const CANCELLED = new Map([
  ["run-abort", "the agent stopped waiting"],
  ["requester-inactive", "the agent stopped waiting"],
  ["superseded-input", "the agent was sent another message"],
  ["prompt-delivery-failed", "the gateway could not show it in its own chat"],
]);

/** Undefined while it is pending. `ourName` is what we give as `resolvedBy`. */
export function outcomeOfQuestion(record: QuestionRecord, ourName: string): SourceOutcome | undefined {
  const { status, resolvedBy = "" } = record;
  if (status === "pending") return undefined;
  if (status === "expired" || resolvedBy === "wait-timeout") return { status: "expired" };
  const isOurs = resolvedBy === ourName;
  if (status === "cancelled") {
    if (isOurs) return { status: "denied", decision: "deny" };
    return { status: "withdrawn", reason: CANCELLED.get(resolvedBy) ?? "it was skipped in OpenClaw" };
  }
  const by = isOurs ? undefined : resolvedBy === "plain-text" ? "a reply in chat" : resolvedBy || "OpenClaw";
  return { status: "allowed", decision: "allow-once", by, answers: answersIn(record) };
}
