import { z } from "zod";
import { configId } from "../channel/index.ts";
import { TOOL_INPUT_BYTES } from "./limits.ts";
import type { ApprovalRequest, DeskAnswer, Plan, Run } from "./request.ts";
import { CHANGE_TYPES, DECISIONS, DESK_PLACES, EFFECTS, GRANT_SCOPES, SEVERITIES } from "./terms.ts";

export const TEXT_BYTES = 65_536;
export const DEFAULT_TIMEOUT_MS = 30 * 60_000;
const LONGEST_TIMEOUT_MS = 30 * 86_400_000;

export const ANSWER_CHARACTERS = 4096;

export const line = z.string().max(4096);
const isText = (text: string): boolean => /\S/.test(text);
const long = (bytes = TEXT_BYTES): z.ZodString =>
  z
    .string()
    .describe(`At most ${bytes} bytes of UTF-8`)
    .refine((text) => Buffer.byteLength(text) <= bytes, {
      error: `it is over the limit of ${bytes / 1024} KiB (${bytes} bytes)`,
      params: { tooLarge: true },
    });

const optionalId = configId
  .pipe(line)
  .nullish()
  .transform((id) => id ?? undefined);

export const decisionSchema = z.enum(DECISIONS);

export const planSchema: z.ZodType<Plan> = z.looseObject({
  command: z.string(),
  cwd: z.string().optional(),
  agentId: z.string().optional(),
  sessionKey: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
});

const effect = z.enum(EFFECTS);

const findings = z.strictObject({
  effects: z.array(z.strictObject({ effect, words: line })).max(64),
  misses: z
    .array(z.strictObject({ name: line, effects: z.array(effect).max(EFFECTS.length), grantable: z.boolean() }))
    .max(64),
  mustAsk: z.enum(["asklist", "ask-always", "needs-person"]).optional(),
  strictHost: z.boolean().optional(),
});

export const callKey = z.string().min(1).max(255);

const context = {
  agentId: line.optional(),
  sessionKey: line.optional(),
  origin: z
    .strictObject({
      channel: line.min(1),
      to: configId.pipe(line),
      accountId: optionalId,
      threadId: optionalId,
    })
    .optional(),
  project: line.optional(),
  branch: line.optional(),
  subagent: line.optional(),
  purpose: line.optional(),
  findings: findings.optional(),
  callKey: callKey.optional(),
  allowedDecisions: z.array(decisionSchema).min(1).optional(),
  timeoutMs: z.int().min(1).max(LONGEST_TIMEOUT_MS).optional(),
  warnings: z.array(line).max(64).optional(),
};

const exec = z
  .strictObject({
    kind: z.literal("exec"),
    command: long().refine(isText, "it is empty"),
    cwd: line.optional(),
    host: line.optional(),
    node: z
      .strictObject({ id: line.min(1), name: line.optional(), formerNames: z.array(line).max(50).optional() })
      .optional(),
    remembers: long(2 * TEXT_BYTES).optional(),
    plan: planSchema.optional(),
    ...context,
  })
  .superRefine((request, issues) => {
    // The approver sees the request, but it is the plan that is redeemed and run, so the two must agree.
    for (const key of ["command", "cwd", "agentId", "sessionKey"] as const) {
      if (request.plan?.[key] === undefined || request.plan[key] === request[key]) continue;
      issues.addIssue({ code: "custom", path: ["plan", key], message: `it must equal the request's ${key}` });
    }
  });

const change = z.strictObject({ path: line, type: z.enum(CHANGE_TYPES), diff: long(2 * TOOL_INPUT_BYTES) });

const question = z
  .strictObject({
    text: line.refine(isText, "it is empty"),
    options: z
      .array(z.strictObject({ label: line.refine(isText, "it is empty"), description: line.optional() }))
      .max(20)
      .default([]),
    multiple: z.boolean().optional(),
    freeText: z.boolean().optional(),
  })
  .superRefine(({ options, freeText }, issues) => {
    if (options.length === 0 && !freeText)
      issues.addIssue({ code: "custom", path: ["options"], message: "give at least one option, or set freeText" });
    const labels = options.map(({ label }) => label.normalize().trim());
    for (const [index, label] of labels.entries()) {
      if (labels.indexOf(label) === index) continue;
      const message = `it repeats the label of options[${labels.indexOf(label)}]`;
      issues.addIssue({ code: "custom", path: ["options", index, "label"], message });
    }
  });

const plugin = z
  .strictObject({
    kind: z.literal("plugin"),
    title: line.refine(isText, "it is empty"),
    description: long().optional(),
    detail: long(TOOL_INPUT_BYTES).optional(),
    severity: z.enum(SEVERITIES).optional(),
    pluginId: line.optional(),
    toolName: line.optional(),
    changes: z.array(change).min(1).max(256).optional(),
    questions: z.array(question).min(1).max(10).optional(),
    ...context,
  })
  .refine(({ questions, allowedDecisions }) => !questions || (allowedDecisions?.includes("allow-once") ?? true), {
    path: ["allowedDecisions"],
    error: "questions are answered with allow-once, so it must be among them",
  });

export const questionAnswerSchema = z.strictObject({
  selected: z.array(line).max(20).default([]).describe("The labels of the chosen options"),
  text: z.string().max(ANSWER_CHARACTERS).optional(),
});

export const requestSchema: z.ZodType<ApprovalRequest> = z.discriminatedUnion("kind", [exec, plugin]);

export const answerSchema = z
  .strictObject({
    decision: decisionSchema,
    reason: line.optional(),
    grant: z.enum(GRANT_SCOPES).optional().describe("The id of one of the record's grants"),
    answers: z
      .array(questionAnswerSchema)
      .max(10)
      .optional()
      .describe("One for each of the request's questions, in their order"),
  })
  .refine(({ decision, grant }) => !grant || decision === "allow-once", {
    path: ["grant"],
    error: "a grant goes only with allow-once",
  })
  .refine(({ decision, answers }) => !answers || decision === "allow-once", {
    path: ["answers"],
    error: "answers go only with allow-once",
  });

export const deskAnswerSchema: z.ZodType<DeskAnswer> = z.strictObject({
  place: z.enum(DESK_PLACES),
  allowed: z.boolean().optional(),
});

const running = z.strictObject({ state: z.literal("running") });
const finished = z.strictObject({
  state: z.literal("finished"),
  exitCode: z.int(),
  signal: z
    .string()
    .regex(/^\w{1,16}$/)
    .optional(),
  noExitCode: z.boolean().optional().describe("The real code is not known, and exitCode says only whether it failed"),
});
const refused = z.strictObject({ state: z.literal("refused"), reason: long() });

export const runSchema: z.ZodType<Run> = z.discriminatedUnion("state", [running, finished, refused]);

const started = { allowedIn: z.enum(DESK_PLACES).optional().describe("Where a person let it run, if not here") };

export const runReportSchema = z.discriminatedUnion("state", [
  running.extend(started),
  finished.extend(started),
  refused.extend({ allowedIn: z.never().optional() }),
]);
