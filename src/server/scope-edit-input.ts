import { z } from "zod";
import { agentKey, MAX_ENTRIES } from "../policy/approvals-file.ts";
import { LISTS } from "../policy/knobs.ts";
import { execSchema } from "../policy/schema.ts";
import type { ScopeEdit } from "../policy/scope-edit.ts";

const { mode, security, ask, askFallback, preset, strictInlineEval, autoAllowSkills } = execSchema.shape;
const entries = z
  .array(
    z.strictObject({
      pattern: z.string(),
      kind: z.enum(["command", "tool"]).optional(),
      argPattern: z.string().nullish(),
      reason: z.string().max(4096).optional(),
    }),
  )
  .max(MAX_ENTRIES);

export const scopeEditInput: z.ZodType<ScopeEdit> = z.strictObject({
  agent: z.string().min(1).max(4096).transform(agentKey).nullable().default(null),
  knobs: z
    .strictObject({
      mode: mode.nullable(),
      security: security.nullable(),
      ask: ask.nullable(),
      askFallback: askFallback.nullable(),
      preset: preset.nullable(),
      strictInlineEval: strictInlineEval.nullable(),
      autoAllowSkills: autoAllowSkills.nullable(),
    })
    .optional(),
  list: z.enum(LISTS).optional(),
  add: entries.optional(),
  remove: entries.optional(),
});
