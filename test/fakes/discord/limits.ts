import { z } from "zod";

/** Discord counts code points. */
const text = (min: number, max: number) =>
  z.string().refine((value) => {
    const { length } = [...value];
    return length >= min && length <= max && value.isWellFormed();
  }, `must be ${min} to ${max} whole characters`);

const customId = text(1, 100);
const button = z.strictObject({
  type: z.literal(2),
  style: z.literal([1, 2, 3, 4]),
  label: text(1, 80),
  custom_id: customId,
});
const rows = z
  .array(z.strictObject({ type: z.literal(1), components: z.array(button).min(1).max(5) }))
  .max(5)
  .refine((all) => {
    const ids = all.flatMap((row) => row.components.map((component) => component.custom_id));
    return new Set(ids).size === ids.length;
  }, "custom ids must differ");

export const SUPPRESS_EMBEDS = 4;
export const EPHEMERAL = 64;
const SUPPRESS_NOTIFICATIONS = 4096;
export const MAX_FILE_BYTES = 10 * 2 ** 20;

export const messageEdit = z.strictObject({
  content: text(0, 2000).optional(),
  components: rows.optional(),
  allowed_mentions: z.strictObject({ parse: z.array(z.enum(["users", "roles", "everyone"])) }).optional(),
  flags: z.literal([0, SUPPRESS_EMBEDS]).optional(),
});

export const messagePost = messageEdit.extend({
  flags: z.literal([0, SUPPRESS_EMBEDS, SUPPRESS_NOTIFICATIONS, SUPPRESS_EMBEDS | SUPPRESS_NOTIFICATIONS]).optional(),
  /** The parts of a form beside `payload_json`. */
  files: z.strictObject({ "files[0]": z.object({ name: z.string(), text: z.string() }) }).optional(),
  nonce: text(1, 25).optional(),
  enforce_nonce: z.boolean().optional(),
  message_reference: z.strictObject({ message_id: z.string(), fail_if_not_exists: z.boolean().optional() }).optional(),
});

/** discord.js sends these two defaults with every reply to an interaction. */
export const replyEdit = messageEdit.extend({
  tts: z.literal(false).optional(),
  enforce_nonce: z.literal(false).optional(),
});

export const followUp = replyEdit.extend({
  flags: z.literal([0, SUPPRESS_EMBEDS, EPHEMERAL, SUPPRESS_EMBEDS | EPHEMERAL]).optional(),
});

const choices = z.array(z.strictObject({ name: text(1, 100), value: text(1, 100) })).max(25);
const named = { name: z.string().regex(/^[-_a-z\d]{1,32}$/), description: text(1, 100) };
const option = z
  .strictObject({
    ...named,
    type: z.literal(3),
    required: z.boolean().optional(),
    autocomplete: z.boolean().optional(),
    choices: choices.optional(),
    max_length: z.int().min(1).max(6000).optional(),
  })
  .refine((value) => !(value.autocomplete && value.choices), "an option has choices or autocomplete, not both");

export const command = z.strictObject({
  ...named,
  integration_types: z.array(z.literal([0, 1])).optional(),
  contexts: z.array(z.literal([0, 1, 2])).optional(),
  options: z
    .array(option)
    .max(25)
    .refine((all) => all.every((one, i) => !one.required || i === 0 || all[i - 1].required), "required ones go first")
    .optional(),
});

const modalField = z.strictObject({
  type: z.literal(18),
  label: text(1, 45),
  description: text(1, 100).optional(),
  component: z.strictObject({
    type: z.literal(4),
    custom_id: customId,
    style: z.literal([1, 2]),
    max_length: z.int().min(1).max(4000).optional(),
    required: z.boolean().optional(),
  }),
});

const callback = (type: number, data: z.ZodType) => z.strictObject({ type: z.literal(type), data });
const thinking = callback(5, z.strictObject({ flags: z.literal(EPHEMERAL) }).optional());
const silent = callback(6, z.undefined().optional());
const modal = callback(
  9,
  z.strictObject({ custom_id: customId, title: text(1, 45), components: z.array(modalField).min(1).max(5) }),
);

export const INTERACTION = { command: 2, button: 3, autocomplete: 4, modal: 5 };

/** The first responses that each type of interaction takes. */
export const callbacks = {
  [INTERACTION.command]: z.discriminatedUnion("type", [thinking, modal]),
  [INTERACTION.button]: z.discriminatedUnion("type", [thinking, silent, modal]),
  [INTERACTION.autocomplete]: callback(8, z.strictObject({ choices })),
  [INTERACTION.modal]: z.discriminatedUnion("type", [thinking, silent]),
};
