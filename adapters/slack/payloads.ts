import { z } from "../../src/channel/index.ts";
import { submittedModal } from "./reason-modal.ts";

const user = z.object({ id: z.string(), username: z.string().optional() });

const message = z.object({
  type: z.enum(["message", "app_mention"]),
  // Every other subtype is an edit, a deletion or a notice. An edit that adds a mention has only `edited` to show it.
  subtype: z.enum(["thread_broadcast", "bot_message", "file_share"]).optional(),
  edited: z.never().optional(),
  channel: z.string(),
  ts: z.string(),
  thread_ts: z.string().optional(),
  text: z.string(),
  user: z.string().optional(),
  bot_id: z.string().optional(),
  app_id: z.string().optional(),
  blocks: z.array(z.object({ type: z.string(), block_id: z.string().optional() })).optional(),
});

/** What the adapter acts on, the same over the socket and over HTTP. Anything else is acknowledged and dropped. */
export const payload = z.discriminatedUnion("type", [
  z.object({ type: z.literal("event_callback"), event: message }),
  z.object({
    type: z.literal("block_actions"),
    trigger_id: z.string(),
    user,
    channel: z.object({ id: z.string() }),
    message: z.object({ ts: z.string(), thread_ts: z.string().optional() }),
    actions: z.tuple([z.object({ action_id: z.string(), value: z.string() })]),
  }),
  z.object({ type: z.literal("view_submission"), user, view: submittedModal }),
  // A slash command has no type.
  z.object({
    type: z.undefined().optional(),
    command: z.string(),
    text: z.string().default(""),
    trigger_id: z.string(),
    user_id: z.string(),
    user_name: z.string().optional(),
    channel_id: z.string(),
    response_url: z.string(),
  }),
]);

export type Payload = z.infer<typeof payload>;
export type SlackMessage = z.infer<typeof message>;
export type SlackUser = z.infer<typeof user>;
export type SlashCommand = Extract<Payload, { command: string }>;
