import { z } from "zod";
import { parseDuration } from "../base/duration.ts";
import { configId, configUrl } from "../channel/index.ts";
import { DECISIONS, EFFECTS, KINDS, SCOPES, SEVERITIES } from "../model/terms.ts";
import { policyConfigShape } from "../policy/schema.ts";
import type { Delay } from "./config.ts";

export const secretRef = z
  .union(
    [
      z.string().trim().min(1),
      z.strictObject({ source: z.literal("env"), id: z.string(), provider: z.string().optional() }),
    ],
    'expected a secret: a literal, "${NAME}", "env:NAME", "file:PATH" or { source: "env", id: "NAME" }',
  )
  .describe('A literal, "${NAME}", "env:NAME", "file:PATH" or { source: "env", id: "NAME" }');

const count = z.int().positive();
const names = z.array(z.string().min(1));
const name = z.string().regex(/^[\w.-]{1,64}$/, "use up to 64 ASCII letters, digits, dots, dashes and underscores");
/** A display name, so it may hold spaces and letters of any script. */
const label = z
  .string()
  .regex(/^[\p{L}\p{M}\p{N}_. -]{1,64}$/u, "use up to 64 letters, digits, spaces, dots, dashes and underscores");
const oneOrMore = <T extends string>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.union([item.transform((one) => [one]), z.array(item).min(1)], "expected one allowed value, or a list of them");

const filters = {
  agentFilter: names.default([]).describe("Exact agent ids. Empty passes all."),
  sessionFilter: names.default([]).describe("Substrings of the session key, or regular expressions. Empty passes all."),
};

const target = z.strictObject({
  channel: z.string(),
  to: configId,
  accountId: configId.optional(),
  threadId: configId.optional(),
});
export type WrittenTarget = z.infer<typeof target>;

const CARD_DELAY_FORMS = 'expected a duration such as "30s" or "2m", or "0s" for none';
const cardDelay = z
  .string(CARD_DELAY_FORMS)
  .transform((text, context) => {
    const ms = /^ *0+ *(ms|s|m|h)? *$/i.test(text) ? 0 : parseDuration(text);
    if (ms !== undefined) return ms;
    context.addIssue(CARD_DELAY_FORMS);
    return z.NEVER;
  })
  .optional()
  .describe('How long cards wait, such as "30s", so that an answer at the desk sends none');

const forwarding = z.strictObject({
  enabled: z.boolean().default(false),
  mode: z.enum(["session", "targets", "both"]).default("session").describe("The origin chat, the targets, or both"),
  ...filters,
  targets: z.array(target).default([]),
  delay: cardDelay,
});

const DELAY_FORMS = 'expected a duration such as "90s" or "5m", or a share of the deadline under 100%, such as "50%"';
const delay = z.string(DELAY_FORMS).transform((text, context): Delay => {
  const share = Number(/^ *(\d+(?:\.\d+)?) *% *$/.exec(text)?.[1]) / 100;
  if (share > 0 && share < 1) return { share };
  const ms = parseDuration(text);
  if (ms !== undefined) return { ms };
  context.addIssue(DELAY_FORMS);
  return z.NEVER;
});

const pattern = z.string().transform((source, context) => {
  try {
    // With `s`, a line break in the command does not end a `.*`.
    return new RegExp(source.normalize(), "s");
  } catch (error) {
    context.addIssue(`${(error as Error).message}; put a backslash before a character that is meant as it stands`);
    return z.NEVER;
  }
});

const rule = z.strictObject({
  name: label,
  match: z
    .strictObject({
      kind: oneOrMore(z.enum(KINDS)),
      command: pattern.describe("A regular expression, found anywhere in the command"),
      agent: oneOrMore(z.string()),
      session: oneOrMore(z.string()),
      host: oneOrMore(z.string()),
      tool: oneOrMore(z.string()),
      severity: oneOrMore(z.enum(SEVERITIES)),
      effect: oneOrMore(z.enum(EFFECTS)).describe("A request whose effect is unknown matches too"),
    })
    .partial()
    .default({}),
  approvers: names.min(1).optional().describe("Names under people"),
  quorum: count.default(1),
  decisions: z.array(z.enum(DECISIONS)).min(1).optional(),
  remindAfter: delay.optional(),
  escalate: z.array(z.strictObject({ after: delay, targets: z.array(target).min(1) })).default([]),
});

const LIFETIME_FORMS = 'expected a duration of up to 365 days, such as "8h" or "30d"';
const lifetime = z.string(LIFETIME_FORMS).transform((text, context) => {
  const ms = parseDuration(text);
  if (ms !== undefined && ms <= 365 * 86_400_000) return ms;
  context.addIssue(LIFETIME_FORMS);
  return z.NEVER;
});

const grants = z.strictObject({
  enabled: z.boolean().default(true).describe("Whether cards offer grants"),
  session: lifetime.prefault("8h").describe("How long a session's grant lasts, and the longest session override"),
  project: lifetime.prefault("30d").describe("How long a project's grant lasts"),
  trustSessions: z.boolean().default(false).describe("Lets owners use /exec security=full and /elevated full"),
});

const server = z.strictObject({
  host: z.string().min(1).default("127.0.0.1"),
  port: z.int().min(0).max(65_535).default(8737),
  publicUrl: configUrl.optional().describe("Where browsers reach this server, if through a proxy"),
  tokens: z
    .array(
      z.strictObject({
        name,
        token: secretRef,
        scopes: z.array(z.enum(SCOPES)).min(1),
      }),
    )
    .default([]),
  limits: z
    .strictObject({
      bodyBytes: count.default(8_388_608),
      pending: count.default(200_000),
      waiting: count.default(10_000).describe("Held calls and event streams, on each replica"),
      requestsPerSecond: count.default(10_000).describe("For each token, on each replica"),
    })
    .prefault({}),
});

const gateway = z.strictObject({
  url: z.url({ protocol: /^wss?$/, error: "expected a URL that starts with ws:// or wss://" }),
  token: secretRef.optional(),
  password: secretRef.optional().describe('For a gateway whose gateway.auth.mode is "password"'),
  editPolicy: z
    .boolean()
    .optional()
    .describe("Lets admins edit the policy of the gateway and its nodes. Default: only on loopback"),
});

/** The top-level keys. What is under `channels` is checked against each adapter's own schema. */
export const sections = {
  $schema: z.string().optional(),
  server: server.prefault({}),
  store: z
    .strictObject({
      url: secretRef.optional().describe("A postgres:// URL. Leave it out for SQLite in the state folder."),
      retentionDays: count.default(90),
    })
    .prefault({}),
  sources: z.strictObject({ openclaw: z.record(name, gateway).default({}) }).prefault({}),
  approvals: z.strictObject({ exec: forwarding.prefault({}), plugin: forwarding.prefault({}) }).prefault({}),
  commands: z.strictObject({ ownerAllowFrom: z.array(configId).default([]) }).prefault({}),
  channels: z.record(name, z.looseObject({})).default({}),
  people: z.record(label, z.strictObject({ ids: names.min(1) })).default({}),
  rules: z.array(rule).default([]),
  grants: grants.prefault({}),
  ...policyConfigShape,
};
export type Sections = { [Key in keyof typeof sections]: z.infer<(typeof sections)[Key]> };

/** The keys that a channel has beside its accounts' own. */
export const channelKeys = z.object({
  package: z.string().optional().describe("The package or file whose default export is this channel's adapter"),
  defaultAccount: configId.optional(),
  accounts: z.record(name, z.looseObject({})).optional(),
});

const rates = z.array(z.strictObject({ count, perMs: count }));

/** The keys that every account has beside its adapter's own. */
export const accountKeys = z.object({
  enabled: z.boolean().default(true),
  delay: cardDelay,
  pacing: z
    .strictObject({
      account: rates,
      direct: rates,
      group: rates,
      methods: z.partialRecord(z.enum(["post", "update", "remove"]), rates),
    })
    .partial()
    .default({})
    .describe("Replaces the platform's usual rate limits"),
  execApprovals: z
    .strictObject({
      enabled: z.literal([true, false, "auto"]).optional(),
      approvers: z.array(configId).default([]),
      target: z.enum(["dm", "channel", "both"]).default("dm"),
      ...filters,
      delay: cardDelay,
      cleanupAfterResolve: z.boolean().default(false),
    })
    .prefault({}),
});
