import type { ModalView } from "@slack/web-api";
import { z } from "../../src/channel/index.ts";

const CALLBACK_ID = "deny-with-reason";
const MAX_REASON_CHARS = 500;

/** The button that opened the modal. It travels in the modal, so any replica can take the submission. */
const press = z.object({ token: z.string(), channel: z.string(), ts: z.string(), threadTs: z.string().optional() });
export type Press = z.infer<typeof press>;

export function reasonModal(opener: Press): ModalView {
  const plain = (text: string): { type: "plain_text"; text: string } => ({ type: "plain_text", text });
  return {
    type: "modal",
    callback_id: CALLBACK_ID,
    private_metadata: JSON.stringify(opener),
    title: plain("Deny this request"),
    submit: plain("Deny"),
    close: plain("Cancel"),
    blocks: [
      {
        type: "input",
        block_id: "reason",
        label: plain("Reason"),
        hint: plain("The agent gets it, and the card shows it."),
        element: { type: "plain_text_input", action_id: "text", max_length: MAX_REASON_CHARS, focus_on_load: true },
      },
    ],
  };
}

export const submittedModal = z
  .object({
    id: z.string(),
    callback_id: z.literal(CALLBACK_ID),
    private_metadata: z.string(),
    state: z.object({ values: z.object({ reason: z.object({ text: z.object({ value: z.string().nullish() }) }) }) }),
  })
  .transform((view) => ({
    id: view.id,
    press: press.parse(JSON.parse(view.private_metadata)),
    reason: view.state.values.reason.text.value?.trim() || undefined,
  }));
