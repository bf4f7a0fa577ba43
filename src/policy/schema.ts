import { z } from "zod";
import { EFFECTS } from "../model/terms.ts";
import type { Table } from "./effects/row.ts";
import { ASK, MODE_NAMES, PRESET, SECURITY } from "./knobs.ts";
import { programRows } from "./program-rows.ts";
import { repeatedAgents } from "./requested.ts";

// The commands that enforce policy cannot afford to load zod, so requested.ts checks these same keys without it.

const name = z.string().min(1);
const count = z.int().min(0);

const safeBinProfile = z.strictObject({
  minPositional: count.optional().describe("The fewest operands. Default: 0"),
  maxPositional: count.optional().describe("The most operands. Default: minPositional"),
  allowedValueFlags: z.array(name).optional().describe("The flags that pass; each takes a value"),
  deniedFlags: z.array(name).optional().describe("Flags that never pass"),
});

const programs = z
  .record(z.string(), z.unknown().meta({ anyOf: [{ enum: [...EFFECTS] }, { type: "object" }] }))
  .superRefine((rows, context) => {
    for (const { path, message } of programRows(rows, []))
      context.addIssue({ code: "custom", path: [...path], message });
  }) as z.ZodType<Table>;

export const execSchema = z
  .strictObject({
    mode: z.enum(MODE_NAMES).optional().describe("Shorthand for security and ask; auto also turns on the reviewer"),
    security: z.enum(SECURITY).optional().describe("What runs unasked: everything, allowlist matches, or nothing"),
    ask: z.enum(ASK).optional().describe("When a person is asked; with off, a miss is denied"),
    askFallback: z.enum(SECURITY).optional().describe("What runs when nobody can be reached"),
    preset: z.enum(PRESET).optional().describe("With coding, what only reads or edits the project needs no entry"),
    strictInlineEval: z.boolean().optional().describe("Always ask about inline code, such as python -c"),
    autoAllowSkills: z.boolean().optional().describe("Also trust the names in skills.bins"),
    commandHighlighting: z.boolean().optional().describe("Mark the parts of a command in the console"),
    safeBins: z.array(name).optional().describe("Filters that need no entry while they read only standard input"),
    safeBinTrustedDirs: z
      .array(z.string().regex(/^~?\//, "must start with / or ~/"))
      .optional()
      .describe("Where safe bins and wrappers may live, besides /bin and /usr/bin"),
    safeBinProfiles: z.record(z.string(), safeBinProfile).optional().describe("The arguments that a safe bin may take"),
    programs: programs.optional().describe("What further programs do: for each name, an effect or a row"),
    reviewer: z
      .strictObject({
        command: z.union([name, z.array(name).min(1)]).describe("Shell text, or a program and its arguments"),
        timeoutMs: z.int().min(1).optional().describe("After this long a person is asked. Default: 30000"),
      })
      .optional()
      .describe("The program that sees a miss first in auto mode"),
  })
  .describe("The requested exec policy. The host's approvals file can only tighten it");

const tools = z.strictObject({ exec: execSchema.optional() });

export const policyConfigShape = {
  tools: tools.optional().describe("Policy for every agent"),
  agents: z
    .strictObject({
      list: z
        .array(z.strictObject({ id: name.describe("The agent's id"), tools: tools.optional() }))
        .superRefine((list, context) => {
          for (const { path, message } of repeatedAgents(list))
            context.addIssue({ code: "custom", path: [...path], message });
        })
        .optional()
        .describe("Each entry overrides tools.exec for one agent"),
    })
    .optional()
    .describe("Policy for single agents"),
  skills: z
    .strictObject({ bins: z.array(name).optional().describe("Bare names that autoAllowSkills trusts") })
    .optional()
    .describe("The programs that the agents' skills use"),
};
